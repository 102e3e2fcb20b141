! The Fortran face of rankscope.h. With another compiler than the one that built rankscope, compile this
! file along with your program.
module rankscope
  use, intrinsic :: iso_c_binding, only: c_char, c_null_char, c_int, c_int32_t, c_int64_t, c_float, c_double, &
                                         c_ptr, c_loc
  implicit none
  private
  public :: rankscope_phase_begin, rankscope_phase_end, rankscope_pause, rankscope_resume
  public :: rankscope_state, rankscope_entity, rankscope_entity_state
  public :: rankscope_value, rankscope_probe, rankscope_probe_begin, rankscope_probe_end

  ! call rankscope_probe("solve", [rankscope_value("step", step), rankscope_value("residual", r)])
  type :: rankscope_value
    private
    character(256, c_char) :: name = c_null_char, text = c_null_char
    integer(c_int) :: type = 0
    integer(c_int64_t) :: integer = 0
    real(c_double) :: real = 0
  end type

  interface rankscope_value
    module procedure of_int32, of_int64, of_float, of_double, of_text
  end interface

  type, bind(c) :: value_in_c
    type(c_ptr) :: name
    integer(c_int) :: type
    integer(c_int64_t) :: integer
    real(c_double) :: real
    type(c_ptr) :: text
  end type

  abstract interface
    subroutine probe_call(name, count, values) bind(c)
      import :: c_char, c_int, value_in_c
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: count
      type(value_in_c), intent(in) :: values(*)
    end subroutine
  end interface
  procedure(probe_call), bind(c, name="rankscope_probe") :: probe_in_c
  procedure(probe_call), bind(c, name="rankscope_probe_begin") :: probe_begin_in_c
  procedure(probe_call), bind(c, name="rankscope_probe_end") :: probe_end_in_c

  interface
    subroutine begin_in_c(name) bind(c, name="rankscope_phase_begin")
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine

    subroutine end_in_c(name) bind(c, name="rankscope_phase_end")
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine

    subroutine state_in_c(variable, state) bind(c, name="rankscope_state")
      import :: c_char
      character(kind=c_char), intent(in) :: variable(*), state(*)
    end subroutine

    subroutine entity_in_c(name) bind(c, name="rankscope_entity")
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine

    subroutine entity_state_in_c(entity, variable, state) bind(c, name="rankscope_entity_state")
      import :: c_char
      character(kind=c_char), intent(in) :: entity(*), variable(*), state(*)
    end subroutine

    subroutine rankscope_pause() bind(c)
    end subroutine

    subroutine rankscope_resume() bind(c)
    end subroutine
  end interface

contains

  subroutine rankscope_phase_begin(name)
    character(*), intent(in) :: name
    call begin_in_c(trim(name) // c_null_char)
  end subroutine

  subroutine rankscope_phase_end(name)
    character(*), intent(in) :: name
    call end_in_c(trim(name) // c_null_char)
  end subroutine

  subroutine rankscope_state(variable, state)
    character(*), intent(in) :: variable, state
    call state_in_c(trim(variable) // c_null_char, trim(state) // c_null_char)
  end subroutine

  subroutine rankscope_entity(name)
    character(*), intent(in) :: name
    call entity_in_c(trim(name) // c_null_char)
  end subroutine

  subroutine rankscope_entity_state(entity, variable, state)
    character(*), intent(in) :: entity, variable, state
    call entity_state_in_c(trim(entity) // c_null_char, trim(variable) // c_null_char, &
                           trim(state) // c_null_char)
  end subroutine

  type(rankscope_value) function of_int32(name, given) result(made)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: given
    made%name = ended(name)
    made%type = 1
    made%integer = given
  end function

  type(rankscope_value) function of_int64(name, given) result(made)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: given
    made%name = ended(name)
    made%type = 1
    made%integer = given
  end function

  type(rankscope_value) function of_float(name, given) result(made)
    character(*), intent(in) :: name
    real(c_float), intent(in) :: given
    made%name = ended(name)
    made%type = 2
    made%real = given
  end function

  type(rankscope_value) function of_double(name, given) result(made)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: given
    made%name = ended(name)
    made%type = 2
    made%real = given
  end function

  type(rankscope_value) function of_text(name, given) result(made)
    character(*), intent(in) :: name
    character(*), intent(in) :: given
    made%name = ended(name)
    made%type = 3
    made%text = ended(given)
  end function

  character(256, c_char) function ended(text)
    character(*), intent(in) :: text
    ended = text(:min(len_trim(text), 255)) // c_null_char
  end function

  recursive subroutine pass_values(to, name, values)
    procedure(probe_call) :: to
    character(*), intent(in) :: name
    type(rankscope_value), intent(in), optional, target :: values(:)
    type(value_in_c) :: passed(32)
    integer(c_int) :: count, i
    count = 0
    if (present(values)) count = min(size(values), size(passed))
    do i = 1, count
      passed(i) = value_in_c(c_loc(values(i)%name(1:1)), values(i)%type, values(i)%integer, values(i)%real, &
                             c_loc(values(i)%text(1:1)))
    end do
    call to(ended(name), count, passed)
  end subroutine

  subroutine rankscope_probe(name, values)
    character(*), intent(in) :: name
    type(rankscope_value), intent(in), optional :: values(:)
    call pass_values(probe_in_c, name, values)
  end subroutine

  subroutine rankscope_probe_begin(name, values)
    character(*), intent(in) :: name
    type(rankscope_value), intent(in), optional :: values(:)
    call pass_values(probe_begin_in_c, name, values)
  end subroutine

  subroutine rankscope_probe_end(name, values)
    character(*), intent(in) :: name
    type(rankscope_value), intent(in), optional :: values(:)
    call pass_values(probe_end_in_c, name, values)
  end subroutine

end module
