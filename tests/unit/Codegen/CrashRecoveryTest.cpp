//===- CrashRecoveryTest.cpp - Tests of surviving a crash in LLVM ---------===//

#include "codegen/Object/CrashRecovery.h"

#include <gmock/gmock.h>

#include <csignal>

using namespace llvm;
using namespace pq::codegen;
using testing::HasSubstr;

static auto getHandler() {
  struct sigaction action{};
  sigaction(SIGSEGV, nullptr, &action);
  return action.sa_handler;
}

TEST(CrashRecovery, ACrashIsAnErrorAndTheSignalsAreGivenBack) {
  enableCrashRecovery();
  const auto before = getHandler();
  EXPECT_THAT(toString(runRecoverably([] {
                raise(SIGSEGV);
                return Error::success();
              })),
              HasSubstr("LLVM crashed"));
  EXPECT_THAT(toString(runRecoverably(
                  []() -> Error { report_fatal_error("Cannot select"); })),
              HasSubstr("Cannot select"));
  EXPECT_EQ(toString(runRecoverably([] { return createStringError("own"); })),
            "own");
  EXPECT_EQ(getHandler(), before);
}
