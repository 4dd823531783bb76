//===- PictureList.cpp - Finds the pictures under a folder ----------------===//

#include "data/Images/PictureList.h"

#include "data/Folder.h"
#include "data/Images/Picture.h"
#include "data/Messages.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static Error addFile(PictureList &list, const std::string &name) {
  // Windows hides these by an attribute, which a copy loses.
  if (is_contained({"thumbs.db", "desktop.ini"},
                   sys::path::filename(name).lower()))
    return Error::success();
  const std::string path = list.root + "/" + name;
  sys::fs::file_status status;
  if (std::error_code code = sys::fs::status(path, status))
    return errorCodeToError(code);
  bool isPicture = false;
  if (sys::fs::is_regular_file(status))
    if (Error error = isPictureFile(path).moveInto(isPicture))
      return error;
  (isPicture ? list.pictures : list.others).push_back(name);
  return Error::success();
}

/// `prefix` is empty or ends in a slash.
static Error addFolder(PictureList &list, const std::string &prefix,
                       SmallVector<sys::fs::UniqueID> ancestors) {
  auto blame = [&](Error error) {
    return prefix.empty() ? std::move(error)
                          : addContext(prefix, std::move(error));
  };
  const std::string path = list.root + "/" + prefix;
  sys::fs::UniqueID identity;
  if (std::error_code code = sys::fs::getUniqueID(path, identity))
    return blame(errorCodeToError(code));
  if (is_contained(ancestors, identity))
    return blame(createStringError("it links to a folder that holds it"));
  ancestors.push_back(identity);

  Expected<std::vector<FolderEntry>> entries = listFolder(path);
  if (!entries)
    return blame(entries.takeError());
  for (const FolderEntry &entry : *entries) {
    const std::string name = prefix + entry.name;
    if (entry.isFolder && prefix.empty())
      list.folders.push_back(name);
    if (Error error = entry.isFolder ? addFolder(list, name + "/", ancestors)
                                     : addContext(name, addFile(list, name)))
      return error;
  }
  return Error::success();
}

Expected<PictureList> PictureList::find(const std::string &path) {
  PictureList list;
  list.isOneFile = !sys::fs::is_directory(path);
  if (list.isOneFile) {
    list.root =
        sys::path::has_parent_path(path) ? sys::path::parent_path(path) : ".";
    list.pictures.emplace_back(sys::path::filename(path));
    return list;
  }
  list.root = path;
  if (Error error = addFolder(list, "", {}))
    return error;
  return list;
}
