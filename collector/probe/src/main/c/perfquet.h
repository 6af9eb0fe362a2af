/* Marks regions of a program for `perfquet record`. SPDX-License-Identifier: Apache-2.0
 *
 *     perfquet_begin("parse");
 *     ...
 *     perfquet_end();
 *
 * Without a recorder, both calls return at once. Neither blocks, fails or changes errno.
 * `perfquet doctor --cflags --libs` prints the compiler's flags.
 */
#ifndef PERFQUET_H
#define PERFQUET_H

#ifdef __cplusplus
extern "C" {
#endif

/* Opens a region on the calling thread, inside any that are open there. The name is copied, up to
 * 255 bytes of it. */
void perfquet_begin(const char *name);

/* Closes the calling thread's innermost open region, if it has one. */
void perfquet_end(void);

#ifdef __cplusplus
}

namespace perfquet {
/* A region that lasts as long as its scope. */
struct Region {
  explicit Region(const char *name) { perfquet_begin(name); }
  ~Region() { perfquet_end(); }
  Region(const Region &) = delete;
  Region &operator=(const Region &) = delete;
};
} // namespace perfquet
#endif

#endif
