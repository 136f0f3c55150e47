! Chains as Fortran spells them.

integer function maxloc_one(a) bind(c)
  real(4), intent(in) :: a(16)
  maxloc_one = maxloc(a, dim=1)
end function

integer function minloc_one(a) bind(c)
  integer(2), intent(in) :: a(24)
  minloc_one = minloc(a, dim=1)
end function

integer function pivot_one(a) bind(c)
  real(4), intent(in) :: a(12)
  integer :: i
  pivot_one = 1
  do i = 2, 12
    if (abs(a(i)) > abs(a(pivot_one))) pivot_one = i
  end do
end function
