@type = external constant ptr
declare i32 @personality(...)
declare void @quiet() nounwind
declare void @stop() noreturn nounwind

;; nounwind = no | noreturn = no
declare void @unknown()
;; nounwind = yes | noreturn = no
define void @leaf() { ret void }
;; nounwind = yes | nounwind call = yes
define void @calls_quiet() { call void @quiet()  ret void }
;; nounwind = no | nounwind call = no
define void @calls_unknown() { call void @unknown()  ret void }
;; nounwind = yes
define void @stated_at_the_call() { call void @unknown() nounwind  ret void }
;; nounwind = no
define void @calls_a_pointer(ptr %f) { call void %f()  ret void }
;; nounwind = yes | noreturn = yes
define void @ping() { call void @pong()  ret void }
define void @pong() { call void @ping()  ret void }
;; nounwind = yes | noreturn = yes
define void @stops_first() { call void @stop()  call void @unknown()  ret void }
;; nounwind = yes
define void @assembly() { call void asm sideeffect "nop", ""()  ret void }
;; nounwind = no
define void @unwinding_assembly() { call void asm sideeffect unwind "nop", ""()  ret void }

;; nounwind = yes
define void @catches_all() personality ptr @personality {
  invoke void @unknown() to label %done unwind label %pad
pad: %e = landingpad { ptr, i32 } catch ptr null  br label %done
done: ret void
}
;; nounwind = no
define void @catches_one_type() personality ptr @personality {
  invoke void @unknown() to label %done unwind label %pad
pad: %e = landingpad { ptr, i32 } catch ptr @type  br label %done
done: ret void
}
;; nounwind = no
define void @rethrows() personality ptr @personality {
  invoke void @unknown() to label %done unwind label %pad
pad: %e = landingpad { ptr, i32 } catch ptr null  resume { ptr, i32 } %e
done: ret void
}
;; nounwind = yes | live_blocks = {%done, %entry}
define void @dead_cleanup() personality ptr @personality {
entry: invoke void @quiet() to label %done unwind label %pad
pad: %e = landingpad { ptr, i32 } cleanup  resume { ptr, i32 } %e
done: ret void
}
;; nounwind = no
define void @funclet_cleanup() personality ptr @personality {
  invoke void @unknown() to label %done unwind label %pad
pad: %e = cleanuppad within none []  cleanupret from %e unwind to caller
done: ret void
}
;; noreturn = no
define void @returns_from_its_handler() personality ptr @personality {
  invoke void @unknown() noreturn to label %never unwind label %pad
pad: %e = landingpad { ptr, i32 } catch ptr null  ret void
never: unreachable
}
;; noreturn = yes
define void @spins() { br label %loop  loop: br label %loop }
