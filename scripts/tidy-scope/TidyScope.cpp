//===- TidyScope.cpp - Keeps clang-tidy's checks out of system headers ----===//
//
// clang-tidy reports nothing in a system header, but some checks still walk all
// of MLIR's, for most of its time. This plugin shows them only our
// declarations.
//
//===----------------------------------------------------------------------===//

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {
class ScopeSetter final : public ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    const SourceManager &sources = context.getSourceManager();
    std::vector<Decl *> ours;
    // This leaves out the precompiled header, which holds no file of ours.
    for (Decl *decl : context.getTranslationUnitDecl()->noload_decls())
      if (!sources.isInSystemHeader(decl->getLocation()))
        ours.push_back(decl);
    context.setTraversalScope(ours);
  }
};

class SetScope final : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<ScopeSetter>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};
} // namespace

static const FrontendPluginRegistry::Add<SetScope>
    registration("tidy-scope", "keeps checks out of system headers");
