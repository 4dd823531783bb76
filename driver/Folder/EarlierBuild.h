//===- EarlierBuild.h - What a rebuild may do to the files it finds -------===//

#ifndef PQ_DRIVER_FOLDER_EARLIERBUILD_H
#define PQ_DRIVER_FOLDER_EARLIERBUILD_H

#include "driver/Folder/Manifest.h"
#include "driver/Options/Listener.h"

namespace pq::driver {

/// What a build reads.
struct BuildInputs {
  std::vector<Path> files;
  /// That of --plan, or empty. It and its rounded weights may be overwritten.
  Path plan;
};

/// A folder that exists, with any build that it holds.
class EarlierBuild {
public:
  explicit EarlierBuild(Path folder);

  /// Fits the build in `staging` and its manifest, `next`, around the files
  /// that must stay. Fails if one is in the way. The folder does not change.
  llvm::Error makeRoom(const Path &staging, Manifest &next,
                       const BuildInputs &inputs,
                       const Listener &listener) const;

  /// Whether nothing would be lost if `staging` took the folder's place.
  bool isSuperseded(const Path &staging, const Manifest &next) const;

  /// Moves the files in one by one, and sets edited ones aside. If it is cut
  /// short, a second call does the rest.
  llvm::Error replaceWith(const Path &staging, const Manifest &next,
                          const Listener &listener) const;

private:
  enum class Action : uint8_t { Keep, Replace, Remove, SetAside };

  bool holds(const std::string &name) const;
  bool isListed(const std::string &name) const;
  bool matches(const std::string &name, const FileList &checksums) const;
  bool isUntouched(const std::string &name) const;
  Action chooseAction(const std::string &name, const Path &staging,
                      const Manifest &next) const;
  llvm::Error keepTemplates(const Path &staging, Manifest &next,
                            std::vector<std::string> &kept) const;
  llvm::Error setAside(llvm::ArrayRef<std::string> names, const Path &staging,
                       const Listener &listener) const;

  Path folder;
  std::optional<Manifest> manifest;
};

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_EARLIERBUILD_H
