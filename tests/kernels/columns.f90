! One search for each output, as Fortran spells it.
subroutine maxloc_along_rows(table, place, n, m) bind(c)
  integer(8), value :: n, m
  real(4), intent(in) :: table(n, m)
  integer(4), intent(out) :: place(n)
  place = maxloc(table, dim=2)
end subroutine

subroutine minloc_along_columns(table, place, n, m) bind(c)
  integer(8), value :: n, m
  integer(4), intent(in) :: table(m, n)
  integer(4), intent(out) :: place(n)
  place = minloc(table, dim=1)
end subroutine

subroutine best_in_the_output(table, place, n, m) bind(c)
  integer(8), value :: n, m
  real(4), intent(in) :: table(n, m)
  real(4), intent(out) :: place(n, 2)
  integer(8) :: i, k
  do i = 1, n
    place(i, 1) = -huge(1.0)
    do k = 1, m
      if (table(i, k) > place(i, 1)) then
        place(i, 1) = table(i, k)
        place(i, 2) = k
      end if
    end do
  end do
end subroutine
