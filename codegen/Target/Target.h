//===- Target.h - The machines that we compile for ------------------------===//

#ifndef PQ_CODEGEN_TARGET_TARGET_H
#define PQ_CODEGEN_TARGET_TARGET_H

#include "posit/Format.h"
#include "posit/Xposit.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>
#include <string>

namespace pq::codegen {

struct VectorIsa;

enum class Arithmetic : uint8_t { Float, Posit };

/// As GCC's -mfloat-abi, for 32-bit Arm. `Soft` leaves the FPU and MVE unused.
enum class FloatAbi : uint8_t { Soft, SoftFp, Hard };

llvm::StringRef toString(Arithmetic arithmetic);
llvm::StringRef toString(FloatAbi abi);
llvm::Expected<Arithmetic> parseArithmetic(llvm::StringRef text);
llvm::Expected<FloatAbi> parseFloatAbi(llvm::StringRef text);
llvm::Expected<int> parseThreads(llvm::StringRef text);

/// A core's Xposit unit.
struct PositUnit {
  PositFormat format;
  xposit::Encoding encoding;
};

/// How QEMU runs a target's code.
struct Emulator {
  llvm::StringRef program;
  /// For -M; empty in user mode.
  llvm::StringRef machine;
  /// For -cpu; empty for the default.
  llvm::StringRef cpu;
};

/// What the user asks for. What is left out follows from the rest.
struct TargetRequest {
  /// A row of the table, or LLVM's name for a Cortex-M or an RV32 core. By
  /// default the one nearest to `triple`, or `host`.
  std::string name = {};
  std::string triple = {};
  std::string cpu = {};
  /// In LLVM's syntax, and on top of those of the row or the CPU.
  std::string features = {};
  std::optional<Arithmetic> arithmetic = std::nullopt;
  std::optional<FloatAbi> floatAbi = std::nullopt;
  std::optional<PositFormat> hooks = std::nullopt;
  /// The most that can share a kernel's work.
  int threads = 1;

  /// One word, which manifests and the passes' `target` option hold: a name,
  /// and then any of `/triple=T`, `/cpu=C`, `/features=F`, `/arith=A`,
  /// `/float-abi=A`, `/hooks=WIDTH,ES[,truncate]` and `/threads=N`.
  std::string getSpec() const;
  static llvm::Expected<TargetRequest> parse(llvm::StringRef spec);
};

/// A machine, and the choices of one build for it.
struct Target {
  /// As `--target` spells it, or else the triple.
  std::string name;
  std::string triple;
  std::string cpu;
  /// In LLVM's syntax: "+avx2,+fma".
  std::string features;
  const VectorIsa *isa = nullptr;
  /// LLVM's name for the ABI, or empty for the triple's own.
  std::string abi = {};
  unsigned pointerBits = 64;
  bool hasFpu = true;
  bool hasOs = true;
  Emulator emulator = {};
  std::optional<PositUnit> positUnit = std::nullopt;
  /// Whether the library is C source. The machine then serves only to estimate
  /// its size.
  bool isSource = false;

  Arithmetic arithmetic = Arithmetic::Float;
  /// Only on 32-bit Arm.
  std::optional<FloatAbi> floatAbi = std::nullopt;
  /// The format whose ops are calls to the user's functions.
  std::optional<PositFormat> hooks = std::nullopt;
  /// Resolves to this target again, on any machine.
  TargetRequest request = {};

  /// The rows of the table, before any choice is made.
  static llvm::ArrayRef<Target> getTable();

  static llvm::Expected<Target> resolve(const TargetRequest &request);
  /// Takes a name or a whole spec. An error lists the known names.
  static llvm::Expected<Target> lookup(llvm::StringRef spec);
  std::string getSpec() const { return request.getSpec(); }

  bool usesPositArithmetic() const { return arithmetic == Arithmetic::Posit; }
  int getThreads() const { return request.threads; }
  bool isThreaded() const { return getThreads() > 1; }
  /// Firmware is linked at fixed addresses.
  bool isPositionIndependent() const { return hasOs; }

  /// An error names the feature that this machine lacks.
  llvm::Error checkRunsOnHost() const;
};

/// Whether the target has the feature that LLVM calls `name`.
bool hasFeature(const Target &target, llvm::StringRef name);

/// Of the arena and of the weights, in bytes. The C interface fixes it.
inline constexpr int64_t abiAlignment = 64;

/// The format of the posit unit or of the hooks, if there is either.
inline std::optional<PositFormat> getCoreFormat(const Target &target) {
  return target.positUnit ? target.positUnit->format : target.hooks;
}

} // namespace pq::codegen

#endif // PQ_CODEGEN_TARGET_TARGET_H
