! The Fortran face of rankscope.h. With another compiler than the one that built rankscope, compile this
! file along with your program.
module rankscope
  use, intrinsic :: iso_c_binding, only: c_char, c_null_char
  implicit none
  private
  public :: rankscope_phase_begin, rankscope_phase_end, rankscope_pause, rankscope_resume
  public :: rankscope_state, rankscope_entity, rankscope_entity_state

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

end module
