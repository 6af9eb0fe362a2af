/* Finds the user's own CUPTI. perfquet ships none, and two copies in one process do not work. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "cuda.h"

struct pq_cuda_library pq_cuda;

struct search {
  const char *prefix;
  char path[PATH_MAX];
};

static int match(struct dl_phdr_info *library, size_t size, void *argument) {
  (void)size;
  struct search *search = argument;
  const char *slash = strrchr(library->dlpi_name, '/');
  if (!slash || strncmp(slash + 1, search->prefix, strlen(search->prefix)) != 0) return 0;
  snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
  return 1;
}

static bool loaded(struct search *search) { return dl_iterate_phdr(match, search); }

static void *open_in(const char *folder, const char *below, int version) {
  char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s%slibcupti.so.%d", folder, below, version);
  return dlopen(path, RTLD_NOW);
}

/* CUPTI lies beside the CUDA runtime in conda and in newer wheels, and near it in the others. */
static void *open_near_runtime(void) {
  struct search runtime = {.prefix = "libcudart"};
  if (!loaded(&runtime)) return NULL;
  const char *number = strstr(strrchr(runtime.path, '/'), ".so.");
  int version = number ? atoi(number + 4) : 0;
  *strrchr(runtime.path, '/') = 0;
  static const char *const near[] = {"/", "/../../cuda_cupti/lib/", "/../extras/CUPTI/lib64/", "/../../../extras/CUPTI/lib64/"};
  void *library = NULL;
  for (size_t i = 0; i < sizeof near / sizeof *near && !library; i++) library = open_in(runtime.path, near[i], version);
  return library;
}

static void *open_cupti(void) {
  struct search own = {.prefix = "libcupti"};
  if (loaded(&own)) return dlopen(own.path, RTLD_NOW);
  const char *named = secure_getenv("PERFQUET_CUPTI");
  if (named) return dlopen(named, RTLD_NOW);
  void *library = open_near_runtime();
  /* A CUPTI newer than the driver does not start. */
  int driver = 0;
  pq_cuda.cuDriverGetVersion(&driver);
  const char *home = secure_getenv("CUDA_HOME");
  for (int version = driver && driver < 13000 ? 12 : 13; version >= 12 && !library; version--) {
    library = open_in("", "", version);
    if (!library) library = open_in(home ? home : "/usr/local/cuda", "/lib64/", version);
    if (!library) library = open_in(home ? home : "/usr/local/cuda", "/extras/CUPTI/lib64/", version);
  }
  return library;
}

bool pq_cuda_load(void) {
#define RESOLVE(name, ...) &&(*(void **)&pq_cuda.name = dlsym(library, #name))
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (!(library PQ_DRIVER_FUNCTIONS(RESOLVE))) return false;
  library = open_cupti();
  return library PQ_CUPTI_FUNCTIONS(RESOLVE);
}
