//===- Check.cpp - Compares the engines with the oracle -------------------===//

#include "tools/check-posit/Check.h"

#include "llvm/Support/ThreadPool.h"

#include <mutex>

using namespace llvm;
using namespace pq;
using namespace pq::check;

std::vector<Operation> Selection::getOperations(PositFormat format) const {
  std::vector<Operation> all = check::getOperations(format);
  if (!operations.empty())
    erase_if(all, [&](const Operation &operation) {
      return !is_contained(operations, operation.name);
    });
  return all;
}

void check::checkOperation(const Operation &operation, ArrayRef<Engine> engines,
                           const Coverage &coverage, Tally &tally) {
  // An empty batch asks whether an engine has the operation.
  Batch none(operation, {}, operation.arity);
  Column unused(operation.result, 0);
  if (none_of(engines,
              [&](const Engine &engine) { return engine.run(none, unused); }))
    return;

  const std::vector<uint64_t> rows = chooseOperands(operation, coverage);
  Batch batch(operation, rows, operation.arity);
  std::vector<uint64_t> expected(batch.count);
  for (size_t i = 0; i < batch.count; ++i)
    expected[i] = operation.computeExactly(
        ArrayRef(rows).slice(i * operation.arity, operation.arity));
  tally.addCases(batch.count);
  for (const Engine &engine : engines)
    tally.check(engine, batch, expected);
}

static Error checkFormat(PositFormat format, const Selection &selection,
                         Tally &tally) {
  const std::vector<Operation> operations = selection.getOperations(format);
  std::vector<Engine> engines;
  for (const std::string &name : selection.engines) {
    Expected<std::vector<Engine>> added =
        name == libraryEngineName ? getLibraryEngines()
                                  : compileEngines(name, operations);
    if (!added)
      return createStringError("cannot compile the engine '" + name + "' for " +
                               getName(format) + ": " +
                               toString(added.takeError()));
    append_range(engines, *added);
  }
  for (const Operation &operation : operations)
    checkOperation(operation, engines, selection.coverage, tally);
  return Error::success();
}

Expected<Tally> check::checkEngines(const Selection &selection,
                                    unsigned threads) {
  const size_t count = selection.formats.size();
  std::vector<Tally> tallies(count);
  std::mutex mutex;
  std::string failure;
  size_t done = 0;
  DefaultThreadPool pool(hardware_concurrency(threads));
  for (size_t i = 0; i < count; ++i)
    pool.async([&, i] {
      if (const std::scoped_lock lock(mutex); !failure.empty())
        return;
      Error error = checkFormat(selection.formats[i], selection, tallies[i]);
      const std::scoped_lock lock(mutex);
      if (error)
        failure = toString(std::move(error));
      if (errs().is_displayed())
        errs() << ++done << " of " << count << " formats"
               << (done == count ? '\n' : '\r');
    });
  pool.wait();
  if (!failure.empty())
    return createStringError(failure);

  Tally total;
  for (const Tally &tally : tallies)
    total.merge(tally);
  if (total.getCases() == 0)
    return createStringError("nothing to check: no chosen engine has a chosen "
                             "operation in a chosen format");
  return total;
}
