# What scripts/binary-archive builds with: a compiler that links against glibc 2.28, and the libraries.
channels:
  - conda-forge
dependencies:
  - gcc_linux-64 13.*
  - gxx_linux-64 13.*
  - sysroot_linux-64 2.28.*
  - patchelf
  - cli11
  - cpp-httplib
  - eigen
  - elfutils
  - fmt
  - libboost-devel
  - libbrotlidec
  - brotli
  - liblzma-devel
  - libsqlite
  - libunwind
  - metis
  - nlohmann_json
  - tbb-devel
  - tomlplusplus
  - xxhash
  - zlib
