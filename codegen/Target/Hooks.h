//===- Hooks.h - The C functions that stand for a core's quire ------------===//

#ifndef PQ_CODEGEN_TARGET_HOOKS_H
#define PQ_CODEGEN_TARGET_HOOKS_H

#include "codegen/Target/Target.h"

#include <array>

namespace pq::codegen {

enum class Hook : uint8_t { Clear, MulAdd, Round };

inline constexpr std::array allHooks = {Hook::Clear, Hook::MulAdd, Hook::Round};

llvm::StringRef getHookSuffix(Hook hook);

/// Such as `posit8e0_quire_clear`, so that hooks of another format do not link.
std::string getHookName(Hook hook, PositFormat format);

/// The text of `NAME_hooks.h`.
std::string emitHooksHeader(PositFormat format);

} // namespace pq::codegen

#endif // PQ_CODEGEN_TARGET_HOOKS_H
