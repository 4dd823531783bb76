//===- Threads.h - Each system's threads and semaphores -------------------===//
//
// There are no headers for the target, so this declares what it calls.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_RUNTIME_DEVICE_THREADS_H
#define PQ_RUNTIME_DEVICE_THREADS_H

#include <stddef.h>
#include <stdint.h>

typedef void *Routine(void *);

#ifdef POOL_WINDOWS

typedef uintptr_t Semaphore;
uintptr_t CreateSemaphoreW(void *security, int count, int most, void *name);
int ReleaseSemaphore(uintptr_t semaphore, int count, int *previous);
uintptr_t CreateThread(void *security, size_t stackBytes, Routine *start,
                       void *argument, unsigned flags, unsigned *id);
unsigned WaitForSingleObject(uintptr_t handle, unsigned milliseconds);
int CloseHandle(uintptr_t handle);

static int createSemaphore(Semaphore *semaphore) {
  return (*semaphore = CreateSemaphoreW(NULL, 0, INT32_MAX, NULL)) != 0;
}
static void awaitSemaphore(Semaphore *semaphore) {
  WaitForSingleObject(*semaphore, UINT32_MAX);
}
static void postSemaphore(Semaphore *semaphore) {
  ReleaseSemaphore(*semaphore, 1, NULL);
}
static void destroySemaphore(Semaphore *semaphore) { CloseHandle(*semaphore); }

static int startThread(uintptr_t *thread, Routine *start, void *argument) {
  return (*thread = CreateThread(NULL, 0, start, argument, 0, NULL)) != 0;
}
static void joinThread(uintptr_t thread) {
  WaitForSingleObject(thread, UINT32_MAX);
  CloseHandle(thread);
}

#else

int pthread_create(uintptr_t *thread, const void *attributes, Routine *start,
                   void *argument);
int pthread_join(uintptr_t thread, void **result);

static int startThread(uintptr_t *thread, Routine *start, void *argument) {
  return pthread_create(thread, NULL, start, argument) == 0;
}
static void joinThread(uintptr_t thread) { pthread_join(thread, NULL); }

#ifdef POOL_MACOS

// Its sem_init always fails.
typedef void *Semaphore;
void *dispatch_semaphore_create(intptr_t value);
intptr_t dispatch_semaphore_wait(void *semaphore, uint64_t deadline);
intptr_t dispatch_semaphore_signal(void *semaphore);
void dispatch_release(void *object);

static int createSemaphore(Semaphore *semaphore) {
  return (*semaphore = dispatch_semaphore_create(0)) != NULL;
}
static void awaitSemaphore(Semaphore *semaphore) {
  dispatch_semaphore_wait(*semaphore, UINT64_MAX);
}
static void postSemaphore(Semaphore *semaphore) {
  dispatch_semaphore_signal(*semaphore);
}
static void destroySemaphore(Semaphore *semaphore) {
  dispatch_release(*semaphore);
}

#else

// No C library has a larger sem_t.
typedef struct {
  uintptr_t opaque[8];
} Semaphore;
int sem_init(Semaphore *semaphore, int isShared, unsigned value);
int sem_wait(Semaphore *semaphore);
int sem_post(Semaphore *semaphore);
int sem_destroy(Semaphore *semaphore);

static int createSemaphore(Semaphore *semaphore) {
  return sem_init(semaphore, 0, 0) == 0;
}
static void awaitSemaphore(Semaphore *semaphore) {
  // A signal fails a wait.
  while (sem_wait(semaphore) != 0)
    continue;
}
static void postSemaphore(Semaphore *semaphore) { sem_post(semaphore); }
static void destroySemaphore(Semaphore *semaphore) { sem_destroy(semaphore); }

#endif
#endif

#endif // PQ_RUNTIME_DEVICE_THREADS_H
