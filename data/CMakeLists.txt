# libzip's CMake package also demands its command-line tools.
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)
pkg_check_modules(pictures REQUIRED IMPORTED_TARGET GLOBAL
  libjpeg libpng libexif)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET GLOBAL icu-uc)

pq_add_library(PQData
  Arrays/Matching.cpp
  Arrays/MemoryArray.cpp
  Arrays/Series.cpp
  Elements.cpp
  Folder.cpp
  Images/ClassFolders.cpp
  Images/DecodeJpeg.cpp
  Images/DecodePng.cpp
  Images/PictureFile.cpp
  Images/PictureInput.cpp
  Images/PictureList.cpp
  Images/Preprocessing.cpp
  Images/ReadImages.cpp
  Images/Resample.cpp
  Labels/Labels.cpp
  Messages.cpp
  Numpy/NpyArray.cpp
  Numpy/NpyHeader.cpp
  Numpy/NpzWriter.cpp
  Numpy/NumpyFolder.cpp
  Numpy/ReadNpy.cpp
  Numpy/ReadNpz.cpp
  Open/Dataset.cpp
  Open/LabelFile.cpp
  Open/Readers.cpp
  Open/TestDataSets.cpp
  Profile.cpp
  Ranges.cpp
  ReadRequest.cpp
  Subset.cpp
  Synthetic.cpp
  Table/Columns.cpp
  Table/Headings.cpp
  Table/ReadHead.cpp
  Table/ReadTable.cpp
  Table/Sheet.cpp
  Text/Numbers.cpp
  Text/RowReader.cpp
  Text/TextFile.cpp
  TokenLayout.cpp
  LINK PQImporter PQNNDialect PkgConfig::libzip PkgConfig::pictures
       PkgConfig::icu)
