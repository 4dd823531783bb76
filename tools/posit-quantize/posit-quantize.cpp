//===- posit-quantize.cpp - The command-line tool -------------------------===//

#include "driver/Commands/Program.h"

int main(int argc, char **argv) {
  return pq::driver::runProgram(llvm::ArrayRef<const char *>(argv, argc));
}
