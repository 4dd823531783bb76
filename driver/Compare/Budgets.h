//===- Budgets.h - Holds the real library to its budgets ------------------===//

#ifndef PQ_DRIVER_COMPARE_BUDGETS_H
#define PQ_DRIVER_COMPARE_BUDGETS_H

#include "driver/Session/Session.h"

namespace pq::driver {

/// Refuses a budget that no comparison could confirm.
llvm::Error checkBudgetApplies(Session &session);

/// `report` needs a comparison if `budget` limits accuracy.
std::vector<report::BudgetCheck> checkBudget(const quantizer::Budget &budget,
                                             const report::Report &report);

/// As in "--max-ram is 1,024 bytes, but the library reaches 2,048 bytes"; empty
/// if all are met.
std::string describeMisses(llvm::ArrayRef<report::BudgetCheck> checks);

} // namespace pq::driver

#endif // PQ_DRIVER_COMPARE_BUDGETS_H
