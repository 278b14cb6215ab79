!mod$ v1 sum:14b473acad092b07
module boxes
type::box
integer(4),allocatable::x(:)
end type
type::handle
integer(4),allocatable::x(:)
contains
final::release
end type
contains
subroutine release(it)
type(handle),intent(inout)::it
end
end
