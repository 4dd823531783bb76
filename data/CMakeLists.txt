# libzip's CMake package also demands its command-line tools.
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)
pkg_check_modules(pictures REQUIRED IMPORTED_TARGET GLOBAL
  libjpeg libpng libexif)
find_library(CSV_LIBRARY csv REQUIRED)

pq_add_library(PQData
  ClassNames.cpp
  Dataset.cpp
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
  LabelFile.cpp
  Labels.cpp
  Matching.cpp
  MemoryArray.cpp
  Messages.cpp
  NpyArray.cpp
  NpyHeader.cpp
  NpzWriter.cpp
  NumpyFolder.cpp
  Profile.cpp
  Ranges.cpp
  ReadNpy.cpp
  ReadNpz.cpp
  ReadRequest.cpp
  Readers.cpp
  Series.cpp
  Subset.cpp
  Synthetic.cpp
  Table/Columns.cpp
  Table/Headings.cpp
  Table/Numbers.cpp
  Table/ReadHead.cpp
  Table/ReadTable.cpp
  Table/RowReader.cpp
  Table/Sheet.cpp
  TestDataSets.cpp
  TokenLayout.cpp
  LINK PQImporter PQNNDialect PkgConfig::libzip PkgConfig::pictures
       ${CSV_LIBRARY})
