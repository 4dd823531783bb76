//===- Parallel.h - Work on every core, with results in order -------------===//

#ifndef PQ_SUPPORT_PARALLEL_H
#define PQ_SUPPORT_PARALLEL_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <mutex>

namespace pq {

/// How many may work at once, if each needs so much memory of its own.
size_t countWorkers(int64_t bytesEach);

/// Gathers items into slots, works on them all at once, and then finishes each
/// in turn on the calling thread. So no result depends on the number of cores.
class Batch {
public:
  /// `work` and `finish` take a slot, and must outlive this object.
  Batch(size_t slots, llvm::function_ref<void(size_t)> work,
        llvm::function_ref<llvm::Error(size_t)> finish)
      : slots(slots), work(work), finish(finish) {}

  /// The slot to fill before `add`. They come into use in order.
  size_t getSlot() const { return filled; }
  llvm::Error add() {
    return ++filled < width ? llvm::Error::success() : flush();
  }
  llvm::Error flush();

private:
  size_t slots;
  llvm::function_ref<void(size_t)> work;
  llvm::function_ref<llvm::Error(size_t)> finish;
  size_t width = 1;
  size_t filled = 0;
};

/// Lends each thread that asks a T of its own, and keeps them for later.
template <typename T>
class Pool {
public:
  explicit Pool(std::function<std::unique_ptr<T>()> create)
      : create(std::move(create)) {}

  template <typename Function>
  auto use(Function function) {
    std::unique_lock lock(mutex);
    std::unique_ptr<T> own = idle.empty() ? create() : idle.pop_back_val();
    lock.unlock();
    auto result = function(*own);
    lock.lock();
    idle.push_back(std::move(own));
    return result;
  }

private:
  std::function<std::unique_ptr<T>()> create;
  std::mutex mutex;
  llvm::SmallVector<std::unique_ptr<T>> idle;
};

} // namespace pq

#endif // PQ_SUPPORT_PARALLEL_H
