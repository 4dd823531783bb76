//===- ThreadPool.h - What generated code knows of a pool -----------------===//
//
// This header is both C and C++.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_RUNTIME_DEVICE_THREADPOOL_H
#define PQ_RUNTIME_DEVICE_THREADPOOL_H

/// NAME_pool, as the generated header declares it.
struct PoolHandle {
  void (*parallelFor)(void *context, void (*task)(void *data, int index),
                      void *data, int count);
  void *context;
  int threads;
};

/// What a pool takes of the caller's memory, at any alignment.
enum { PoolBytesForEachThread = 384 };

#endif // PQ_RUNTIME_DEVICE_THREADPOOL_H
