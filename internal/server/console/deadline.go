package console

import (
	"net/http"
	"time"
)

// writeTimeout is how long a browser has to take a page once that is ready.
const writeTimeout = 2 * time.Minute

// takeTime runs work that may outlast the server's write timeout, and starts that anew
// afterwards. It lifts the deadline first, since HTTP/2 ends a request once that has passed.
func takeTime[T any](r *request, work func() (T, error)) (T, error) {
	r.writeBy(time.Time{})
	result, err := work()
	r.writeBy(time.Now().Add(writeTimeout))
	return result, err
}

func (r *request) writeBy(deadline time.Time) {
	_ = http.NewResponseController(r.w).SetWriteDeadline(deadline) // It fails only without a connection.
}
