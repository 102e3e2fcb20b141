! A procedure that is nothing but a loop. It is called five times.
module solver
contains
  subroutine relax(a, n)
    real(8) a(n)
    do i = 2, n - 1 ! @first
      a(i) = 0.5d0 * (a(i - 1) + a(i + 1)) ! @body
    end do ! @last
  end subroutine
end module

program probed
  use mpi
  use solver
  real(8) a(100)
  call MPI_Init(ierror)
  call random_number(a)
  do it = 1, 5
    call relax(a, 100)
    print *, a(5) > 2
  end do
  call MPI_Finalize(ierror)
end program
