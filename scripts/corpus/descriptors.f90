! Array descriptors, allocation and I/O, which LAPACK's Fortran 77 does not have.
module tables
  implicit none
  type table
    real, allocatable :: cells(:, :)
    character(:), allocatable :: title
  end type
contains
  subroutine load(self, unit)
    class(table), intent(out) :: self
    integer, intent(in) :: unit
    integer :: rows, columns, i
    read (unit, *) rows, columns
    allocate (self%cells(rows, columns))
    read (unit, *) (self%cells(i, :), i=1, rows)
    self%title = "table of " // repeat("*", rows)
  end subroutine

  subroutine report(cells, keep)
    real, intent(in) :: cells(:, :)
    logical, intent(in) :: keep(:, :)
    write (*, '(2i8)') maxloc(cells), minloc(cells, mask=keep), maxloc(abs(cells), dim=2)
    print *, minval(cells, dim=1), findloc(cells, 0.0), minloc(cells(1, ::2), back=.true.)
  end subroutine

  subroutine pivot(cells)
    real, pointer, intent(in) :: cells(:, :)
    integer :: k, row
    do k = lbound(cells, 2), ubound(cells, 2)
      row = k - 1 + maxloc(abs(cells(k:, k)), 1)
      cells([k, row], :) = cells([row, k], :)
      where (cells(:, k) < 0) cells(:, k) = 0
    end do
  end subroutine
end module
