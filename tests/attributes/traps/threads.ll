; Waiting for another thread is progress, and takes more than one read.

;; memory = argmem: read, inaccessiblemem: write | nosync = yes
define i1 @is_set(ptr %flag) {
  %v = load atomic i8, ptr %flag monotonic, align 1
  %set = icmp ne i8 %v, 0
  ret i1 %set
}

;; willreturn = no
define void @waits(ptr %flag) mustprogress {
  br label %again
again:
  %set = call i1 @is_set(ptr %flag)
  br i1 %set, label %done, label %again
done:
  ret void
}
