program host
  use omp_lib
  interface
    subroutine putchar(code) bind(c)
      integer, value :: code
    end subroutine
  end interface
  integer :: own
  call omp_set_num_threads(2)
  !$omp parallel private(own) num_threads(3) if(omp_get_level() == 0)
  own = omp_get_thread_num()
  !$omp end parallel
  call putchar(48 + omp_get_max_threads())
  !$omp parallel
  call putchar(48 + omp_get_num_threads())
  !$omp end parallel
end
