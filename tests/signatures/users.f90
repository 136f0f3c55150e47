! Scalars by reference, and array descriptors.

integer function by_reference(n, x, step)
  integer, intent(in) :: n, step
  real, intent(in) :: x(*)
  real :: best
  integer :: i, at
  by_reference = 0
  if (n < 1 .or. step <= 0) return
  best = -1
  at = 1
  do i = 1, n
    if (abs(x(at)) > best) then
      best = abs(x(at))
      by_reference = i
    end if
    at = at + step
  end do
end function

integer function assumed_shape(x)
  real(8), intent(in) :: x(:)
  assumed_shape = minloc(x, dim=1)
end function

subroutine assumed_shape_masked(x, keep, at)
  integer, intent(in) :: x(:)
  logical, intent(in) :: keep(:)
  integer, intent(out) :: at
  at = maxloc(x, dim=1, mask=keep)
end subroutine
