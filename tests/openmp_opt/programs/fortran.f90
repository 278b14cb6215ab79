! flang gives no region a wrapper, and makes loop bodies callbacks of the runtime.
subroutine run(a, n)
  integer :: n, a(64), i, j
  !$omp target map(tofrom: a)
  do j = 1, n
    a(1) = a(1) + 1
    !$omp parallel do
    do i = 2, 64
      a(i) = a(1) + i
    end do
  end do
  !$omp end target

  !$omp target teams distribute map(tofrom: a)
  do j = 1, n
    a(j) = j
  end do

  !$omp target teams distribute map(tofrom: a)
  do j = 1, n
    !$omp parallel do
    do i = 1, 64
      a(i) = a(i) + j
    end do
  end do

  !$omp target map(tofrom: a)
  a(1) = n
  !$omp end target
end subroutine
