/* Turns profiling on for every queue, and hides that from a program that did not ask for it.
 * What it knows of a queue goes when the program releases the queue, whichever thread made it. */
#include <stdlib.h>

#include "layer.h"

enum { BUCKETS = 1024, MOST_DEVICES = 256, MOST_PROPERTIES = 32 };

struct queue {
  struct queue *next;
  word handle;
  struct pq_cl_queue facts;
  int references;      /* the program's own */
  bool hidden;         /* whether profiling is on unasked */
  int property_count;  /* of the list that the program gave, or -1 if it used the older call */
  uint64_t properties[MOST_PROPERTIES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct queue *buckets[BUCKETS];
static word released_hidden[BUCKETS]; /* their events may outlive them */
static word devices[MOST_DEVICES];
static uint32_t streams;
static _Atomic unsigned releases; /* outdates what threads remember */

static size_t bucket(word handle) { return handle * 0x9e3779b97f4a7c15u >> 54; }

/* Takes the lock, and returns where the queue is or would be. */
static struct queue **lock_and_find(word handle) {
  pthread_mutex_lock(&lock);
  struct queue **link = &buckets[bucket(handle)];
  while (*link && (*link)->handle != handle) link = &(*link)->next;
  return link;
}

static struct queue copy_of(word handle) {
  struct queue *found = *lock_and_find(handle);
  struct queue copy = found ? *found : (struct queue){.hidden = handle && released_hidden[bucket(handle)] == handle, .property_count = -1};
  pthread_mutex_unlock(&lock);
  return copy;
}

struct pq_cl_queue pq_cl_find_queue(word handle) {
  static __thread struct {
    word handle;
    unsigned releases;
    struct pq_cl_queue facts;
  } last;
  if (last.handle != handle || last.releases != releases || !last.facts.stream) {
    last.releases = releases;
    last.facts = copy_of(handle).facts;
    last.handle = handle;
  }
  return last.facts;
}

/* The caller holds the lock. */
static int32_t device_number(word device) {
  int32_t number = 0;
  while (number < MOST_DEVICES && devices[number] && devices[number] != device) number++;
  if (number == MOST_DEVICES) return -1;
  if (!devices[number]) {
    char name[1024] = "", driver[1024] = "";
    uint8_t uuid[16];
    pq_cl_info(SLOT_GetDeviceInfo, device, OCL_DEVICE_NAME, sizeof name, name);
    pq_cl_info(SLOT_GetDeviceInfo, device, OCL_DRIVER_VERSION, sizeof driver, driver);
    bool has_uuid = pq_cl_info(SLOT_GetDeviceInfo, device, OCL_DEVICE_UUID_KHR, sizeof uuid, uuid) == 0;
    pq_write_device(PQ_OPENCL, number, has_uuid ? uuid : NULL, name, driver);
    devices[number] = device;
  }
  return number;
}

static word remember(word handle, word device, uint64_t flags, struct queue known) {
  struct queue *queue = handle ? malloc(sizeof *queue) : NULL;
  if (!queue) return handle;
  *queue = known;
  queue->handle = handle;
  queue->references = 1;
  struct queue **link = lock_and_find(handle);
  queue->facts = (struct pq_cl_queue){++streams, device_number(device), flags & OCL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
  queue->next = *link;
  *link = queue;
  if (released_hidden[bucket(handle)] == handle) released_hidden[bucket(handle)] = 0;
  pthread_mutex_unlock(&lock);
  pq_count_object(PQ_QUEUES_MADE);
  return handle;
}

static word create(word context, word device, uint64_t flags, word status) {
  word handle = pq_cl_call(SLOT_CreateCommandQueue, context, device, flags | OCL_QUEUE_PROFILING_ENABLE, status, 0);
  bool hidden = handle && !(flags & OCL_QUEUE_PROFILING_ENABLE);
  if (!handle) handle = pq_cl_call(SLOT_CreateCommandQueue, context, device, flags, status, 0);
  return remember(handle, device, flags, (struct queue){.hidden = hidden, .property_count = -1});
}

static word create_with_properties(word context, word device, const uint64_t *given, word status) {
  struct queue known = {0};
  uint64_t changed[MOST_PROPERTIES + 2] = {0}, flags = 0;
  int count = 0, flags_at = -1;
  for (; given && given[count] && count + 3 <= MOST_PROPERTIES; count += 2)
    if (given[count] == OCL_QUEUE_PROPERTIES) flags = given[flags_at = count + 1];
  word handle = 0;
  if (!(flags & (OCL_QUEUE_ON_DEVICE | OCL_QUEUE_PROFILING_ENABLE)) && !(given && given[count])) {
    known.property_count = given ? count + 1 : 0;
    for (int i = 0; i < known.property_count; i++) known.properties[i] = changed[i] = given[i];
    if (flags_at < 0) {
      changed[count] = OCL_QUEUE_PROPERTIES;
      flags_at = count + 1;
    }
    changed[flags_at] |= OCL_QUEUE_PROFILING_ENABLE;
    handle = pq_cl_call(SLOT_CreateCommandQueueWithProperties, context, device, (word)changed, status, 0);
    known.hidden = handle;
  }
  if (!handle) handle = pq_cl_call(SLOT_CreateCommandQueueWithProperties, context, device, (word)given, status, 0);
  return flags & OCL_QUEUE_ON_DEVICE ? handle : remember(handle, device, flags, known);
}

static word retain(word handle) {
  struct queue *queue = *lock_and_find(handle);
  if (queue) queue->references++;
  pthread_mutex_unlock(&lock);
  return pq_cl_call(SLOT_RetainCommandQueue, handle, 0, 0, 0, 0);
}

/* It forgets the queue first: once released, the address may come back on another thread. */
static word release(word handle) {
  struct queue **link = lock_and_find(handle), *queue = *link;
  if (queue && --queue->references == 0) {
    *link = queue->next;
    if (queue->hidden) released_hidden[bucket(handle)] = handle;
    releases++;
    free(queue);
    pq_count_object(PQ_QUEUES_RELEASED);
  }
  pthread_mutex_unlock(&lock);
  return pq_cl_call(SLOT_ReleaseCommandQueue, handle, 0, 0, 0, 0);
}

static int32_t get_info(word handle, uint32_t what, size_t size, void *value, size_t *size_out) {
  struct queue queue = copy_of(handle);
  if (queue.hidden && what == OCL_QUEUE_PROPERTIES_ARRAY && queue.property_count >= 0) {
    size_t bytes = queue.property_count * sizeof *queue.properties;
    if (value && size < bytes) return OCL_INVALID_VALUE;
    if (value) memcpy(value, queue.properties, bytes);
    if (size_out) *size_out = bytes;
    return 0;
  }
  int32_t status = pq_cl_call(SLOT_GetCommandQueueInfo, handle, what, size, (word)value, (word)size_out);
  if (status == 0 && queue.hidden && what == OCL_QUEUE_PROPERTIES && value) *(uint64_t *)value &= ~(uint64_t)OCL_QUEUE_PROFILING_ENABLE;
  return status;
}

static int32_t get_profiling_info(word event, word what, word size, word value, word size_out) {
  word queue = 0;
  if (pq_cl_info(SLOT_GetEventInfo, event, OCL_EVENT_COMMAND_QUEUE, sizeof queue, &queue) == 0 && copy_of(queue).hidden)
    return OCL_PROFILING_INFO_NOT_AVAILABLE;
  return pq_cl_call(SLOT_GetEventProfilingInfo, event, what, size, value, size_out);
}

void pq_cl_wrap_queues(void **table) {
  table[SLOT_CreateCommandQueue] = create;
  table[SLOT_CreateCommandQueueWithProperties] = create_with_properties;
  table[SLOT_RetainCommandQueue] = retain;
  table[SLOT_ReleaseCommandQueue] = release;
  table[SLOT_GetCommandQueueInfo] = get_info;
  table[SLOT_GetEventProfilingInfo] = get_profiling_info;
}
