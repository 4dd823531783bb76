//===- NoManifests.cpp - Keeps libxml2 out of a static lld ----------------===//
//
// lld can merge Windows manifests, which no library of ours has.
//
//===----------------------------------------------------------------------===//

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/WindowsManifest/WindowsManifestMerger.h"

using namespace llvm;
using windows_manifest::WindowsManifestMerger;

class WindowsManifestMerger::WindowsManifestMergerImpl {};

bool windows_manifest::isAvailable() { return false; }

WindowsManifestMerger::WindowsManifestMerger() = default;
WindowsManifestMerger::~WindowsManifestMerger() = default;

Error WindowsManifestMerger::merge(MemoryBufferRef) {
  return createStringError("this lld merges no manifests");
}

std::unique_ptr<MemoryBuffer> WindowsManifestMerger::getMergedManifest() {
  return nullptr;
}
