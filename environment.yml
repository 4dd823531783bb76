# All that the build needs, from conda-forge. docs/install.md has the commands.
name: posit-quantize
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1
  - lld=22.1
  - llvmdev=22.1
  - mlir=22.1
  - cmake
  - ninja
  - pkg-config
  - cereal
  - cli11
  - eigen=3.4
  - gmp
  - icu
  - libboost-headers
  - libexif
  - libjpeg-turbo
  - libonnx
  - libpng
  - libprotobuf
  - libxml2-devel
  - libzip
  - mpfr
  - nlohmann_json
  - zlib
  - zstd
  - python=3.11
  - pip
