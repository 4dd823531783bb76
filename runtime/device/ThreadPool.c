//===- ThreadPool.c - Persistent workers, in the caller's memory ----------===//
//
// The tool compiles this into each threaded library, under the library's NAME.
// It needs only threads and semaphores, and suits any machine.
//
//===----------------------------------------------------------------------===//

#include "ThreadPool.h"
#include "Threads.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

// The tool defines these: NAME_THREADS, and the machine's hint for a busy wait.
extern const int poolLimit;
void poolPause(void);

/// Some tenths of a millisecond: enough to outlast a kernel that is not shared.
enum { Spins = 1 << 14 };

/// Cores fetch lines of cache in pairs.
enum { Alignment = 128 };

/// Bits, so that a thread can wait for either of two.
enum State { Idle = 1, Offered = 2, Running = 4, Stopped = 8 };

/// One thread's share of a loop: the indices first, first + stride, ...
struct Share {
  void (*task)(void *data, int index);
  void *data;
  int first;
  int stride;
  int count;
};

struct Sleeper {
  atomic_int isAsleep;
  Semaphore semaphore;
};

struct Worker {
  _Alignas(Alignment) atomic_int state;
  struct Share share;
  /// For the worker to await a share, and for the caller to await its end.
  struct Sleeper own;
  struct Sleeper caller;
  uintptr_t thread;
};

struct Pool {
  struct PoolHandle handle;
  /// The caller is the first thread, and has no Worker.
  struct Worker workers[];
};

_Static_assert(sizeof(struct Worker) <= PoolBytesForEachThread &&
                   sizeof(struct Pool) + Alignment <= PoolBytesForEachThread,
               "the pool outgrows its memory");

/// Returns the first of `states` that the worker is seen in.
static int awaitState(struct Worker *worker, int states,
                      struct Sleeper *sleeper) {
  for (;;) {
    for (int spin = 0; spin < Spins; ++spin) {
      const int state = atomic_load(&worker->state);
      if (state & states)
        return state;
      poolPause();
    }
    atomic_store(&sleeper->isAsleep, 1);
    if ((atomic_load(&worker->state) & states) &&
        atomic_exchange(&sleeper->isAsleep, 0))
      continue;
    // The other thread posts once if it clears the flag.
    awaitSemaphore(&sleeper->semaphore);
  }
}

static void announceState(struct Worker *worker, enum State state,
                          struct Sleeper *sleeper) {
  atomic_store(&worker->state, state);
  if (atomic_load(&sleeper->isAsleep) && atomic_exchange(&sleeper->isAsleep, 0))
    postSemaphore(&sleeper->semaphore);
}

static int takeOffer(struct Worker *worker, enum State next) {
  int offered = Offered;
  return atomic_compare_exchange_strong(&worker->state, &offered, next);
}

static void runShare(struct Share share) {
  for (int index = share.first; index < share.count; index += share.stride)
    share.task(share.data, index);
}

static void *serve(void *argument) {
  struct Worker *worker = argument;
  while (awaitState(worker, Offered | Stopped, &worker->own) != Stopped) {
    if (!takeOffer(worker, Running))
      continue;
    runShare(worker->share);
    announceState(worker, Idle, &worker->caller);
  }
  return NULL;
}

static void parallelFor(void *context, void (*task)(void *data, int index),
                        void *data, int count) {
  struct Pool *pool = context;
  const int threads = pool->handle.threads;
  const int helpers = (count < threads ? count : threads) - 1;
  for (int i = 0; i < helpers; ++i) {
    struct Worker *worker = &pool->workers[i];
    worker->share = (struct Share){task, data, i + 1, threads, count};
    announceState(worker, Offered, &worker->own);
  }
  runShare((struct Share){task, data, 0, threads, count});
  // A worker that has not begun by now may have no core to run on.
  for (int i = 0; i < helpers; ++i)
    if (takeOffer(&pool->workers[i], Idle))
      runShare(pool->workers[i].share);
  for (int i = 0; i < helpers; ++i)
    awaitState(&pool->workers[i], Idle, &pool->workers[i].caller);
}

static int prepareSleeper(struct Sleeper *sleeper) {
  atomic_init(&sleeper->isAsleep, 0);
  return createSemaphore(&sleeper->semaphore);
}

static int startWorker(struct Worker *worker) {
  atomic_init(&worker->state, Idle);
  if (!prepareSleeper(&worker->own))
    return 0;
  if (prepareSleeper(&worker->caller)) {
    if (startThread(&worker->thread, serve, worker))
      return 1;
    destroySemaphore(&worker->caller.semaphore);
  }
  destroySemaphore(&worker->own.semaphore);
  return 0;
}

size_t pool_bytes(void) { return (size_t)poolLimit * PoolBytesForEachThread; }

void pool_destroy(struct PoolHandle *handle) {
  if (!handle)
    return;
  struct Pool *pool = handle->context;
  for (; handle->threads > 1; --handle->threads) {
    struct Worker *worker = &pool->workers[handle->threads - 2];
    announceState(worker, Stopped, &worker->own);
    joinThread(worker->thread);
    destroySemaphore(&worker->own.semaphore);
    destroySemaphore(&worker->caller.semaphore);
  }
}

struct PoolHandle *pool_create(void *memory, int threads) {
  if (!memory || threads < 1)
    return NULL;
  struct Pool *pool =
      (struct Pool *)((char *)memory + (-(uintptr_t)memory % Alignment));
  struct PoolHandle *handle = &pool->handle;
  *handle = (struct PoolHandle){parallelFor, pool, 1};
  for (; handle->threads < threads && handle->threads < poolLimit;
       ++handle->threads) {
    if (!startWorker(&pool->workers[handle->threads - 1])) {
      pool_destroy(handle);
      return NULL;
    }
  }
  return handle;
}
