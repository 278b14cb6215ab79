! Kernels that call _FortranAAssign or have a teams reduction.
subroutine run(a, b, h, n, s)
  integer :: n, a(64), b(64), t(8), i, j, s
  integer, allocatable :: h(:)
  type box
    integer, allocatable :: x(:)
  end type
  type(box) :: p, r

  !$omp target teams distribute private(t) map(tofrom: a)
  do j = 1, n
    t = j
    a(j) = t(3)
  end do

  !$omp target map(tofrom: a, b, h)
  do j = 1, n
    b = a
    h = b
    a(1:8) = a(2:9) + b(1:8)
    !$omp parallel do
    do i = 1, 64
      a(i) = b(i) + i
    end do
  end do
  !$omp end target

  !$omp target teams distribute reduction(+: s) map(tofrom: a)
  do j = 1, n
    s = s + a(j)
  end do

  !$omp target teams reduction(+: s) map(tofrom: a)
  do j = 1, n
    !$omp parallel do
    do i = 1, 64
      a(i) = i
    end do
    s = s + a(j)
  end do
  !$omp end target teams

  ! The assignment of a derived type may call the program's own procedures.
  !$omp target map(tofrom: p, r)
  p = r
  !$omp end target
end subroutine
