// hdf5_writes ROWS: each rank writes its columns of ten datasets by itself, which makes one small write of
// each row. Rank 0 prints the seconds that it all took.
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { columns = 32, datasets = 10 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const hsize_t rows = strtoul(argv[1], NULL, 10), width = columns;
  const hsize_t whole[] = {rows, width * ranks}, own[] = {rows, width}, start[] = {0, width * rank};
  double* numbers = calloc(rows * width, sizeof(double));
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  const hid_t file = H5Fcreate("columns.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
  const hid_t in_file = H5Screate_simple(2, whole, NULL), in_memory = H5Screate_simple(2, own, NULL);
  H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, own, NULL);
  const double began = MPI_Wtime();
  for (char name[] = "a"; *name < 'a' + datasets; ++*name) {
    const hid_t set =
        H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, in_file, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    if (H5Dwrite(set, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, numbers) < 0) abort();
    H5Dclose(set);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) printf("%f\n", MPI_Wtime() - began);
  H5Fclose(file);
  H5Pclose(access);
  free(numbers);
  return MPI_Finalize();
}
