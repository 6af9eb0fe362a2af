/// The recorder's side of the probe: it takes rings from measured processes and turns their records
/// into rows.
///
/// A measured process may be buggy and less privileged, so nothing in its memory is taken on trust.
@NullMarked
package dev.perfquet.recorder.probe;

import org.jspecify.annotations.NullMarked;
