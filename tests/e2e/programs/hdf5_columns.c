// Each rank writes its own columns of a dataset, by itself: in a shared file, or without MPI-IO.
#include <hdf5.h>

#include "cases.h"

enum { rows = 2000, columns = 8 };
static double numbers[rows * columns];

static void write_columns(hid_t file, hsize_t width, hsize_t first) {
  const hsize_t whole[] = {rows, width}, own[] = {rows, columns}, start[] = {0, first};
  const hid_t in_file = H5Screate_simple(2, whole, NULL), in_memory = H5Screate_simple(2, own, NULL);
  const hid_t set = H5Dcreate2(file, "u", H5T_NATIVE_DOUBLE, in_file, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, own, NULL);
  for (const double end = now() + 0.3; now() < end;)
    CHECK(H5Dwrite(set, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, numbers) >= 0);  // @write
  H5Dclose(set);
  H5Fclose(file);
}

static void parallel(void) {
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_mpio(access, WORLD, MPI_INFO_NULL);
  const hid_t file = H5Fcreate("shared.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
  H5Pclose(access);
  write_columns(file, columns * size, columns * rank);
}

static void serial(void) {
  write_columns(H5Fcreate("own.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), columns, 0);
}

MAIN(MPI_THREAD_SINGLE, CASE(parallel), CASE(serial))
