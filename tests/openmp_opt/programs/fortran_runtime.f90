! Kernels that call _FortranAAssign or have a teams reduction.
module boxes
  type box
    integer, allocatable :: x(:)
  end type
  type handle
    integer, allocatable :: x(:)
  contains
    final :: release
  end type
contains
  subroutine release(it)
    !$omp declare target
    type(handle), intent(inout) :: it
  end subroutine
end module

subroutine run(a, b, h, n, s)
  use boxes
  integer :: n, a(64), b(64), t(8), i, j, s
  integer, allocatable :: h(:)
  type(box) :: p, r
  type(handle) :: u, v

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

  ! Here the branch on the result of __kmpc_target_init has a block of its own.
  !$omp target simd map(tofrom: a)
  do j = 1, n
    a(j) = j
  end do

  !$omp target map(tofrom: p, r)
  p = r
  !$omp end target

  ! This assignment calls the finalizer.
  !$omp target map(tofrom: u, v)
  u = v
  !$omp end target
end subroutine
