function quietest(levels, count) bind(c)
  use iso_c_binding
  implicit none
  integer(c_size_t), value :: count
  integer(c_short), intent(in) :: levels(count)
  integer(c_size_t) :: quietest, i
  integer(c_short) :: least
  quietest = 0
  least = levels(1)
  do i = 2, count
    if (levels(i) < least) then
      least = levels(i)
      quietest = i - 1
    end if
  end do
end function
