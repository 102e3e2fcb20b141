# For `rattler-build build --recipe packaging/conda`, in the unpacked source archive.
package:
  name: rankscope
  version: 0.1.0

source:
  path: ../..

build:
  script:
    - cmake -S . -B build-conda -G Ninja ${CMAKE_ARGS} -DCMAKE_INSTALL_PREFIX=${PREFIX} -DCMAKE_PREFIX_PATH=${PREFIX}
      -DRANKSCOPE_WITHOUT=openmpi,mpich,otf2,zydis,zoltan,scotch,p4est,gfortran,node
    - cmake --build build-conda --parallel ${CPU_COUNT}
    - cmake --install build-conda

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - sysroot_${{ target_platform }} 2.28.*
    - cmake >=3.22
    - ninja
    - pkg-config
    - python >=3.9
  host:
    - brotli
    - cli11
    - cpp-httplib
    - eigen
    - elfutils
    - fmt
    - libboost-devel
    - libiconv
    - liblzma-devel
    - libsqlite
    - libunwind
    - metis
    - nlohmann_json
    - openssl # for finding cpp-httplib
    - tbb-devel
    - tomlplusplus
    - xxhash
    - zlib
    - zstd

tests:
  - script:
      - rankscope --version

about:
  summary: Records an unmodified MPI program, under any MPI, and says why it is slow or stuck
  license: BSD-3-Clause
  license_file: LICENSE
