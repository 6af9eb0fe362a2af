/// What many hosts' results say together: who is worst for each check, and who differs from its
/// peers.
@NullMarked
package dev.perfquet.analyzer.fleet;

import org.jspecify.annotations.NullMarked;
