! Fortran's intrinsics, and the loop of BLAS's i?amax.

integer(8) function minloc_real(a, b, n) bind(c)
  integer(8), value :: n
  real(4), intent(in) :: a(n), b(*)
  minloc_real = minloc(a, dim=1)
end function

integer(8) function maxloc_integer(a, b, n) bind(c)
  integer(8), value :: n
  integer(4), intent(in) :: a(n), b(*)
  maxloc_integer = maxloc(a, dim=1)
end function

integer(8) function maxloc_masked(a, keep, n) bind(c)
  integer(8), value :: n
  real(8), intent(in) :: a(n)
  logical(1), intent(in) :: keep(n)
  maxloc_masked = maxloc(a, dim=1, mask=keep)
end function

integer(8) function pivot_search(a, b, n) bind(c)
  integer(8), value :: n
  real(8), intent(in) :: a(n), b(*)
  integer :: i, at
  at = 1
  do i = 2, int(n)
    if (abs(a(i)) > abs(a(at))) at = i
  end do
  pivot_search = at
end function
