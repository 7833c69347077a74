package private

import "errors"

// ErrDatabaseServer matches trouble with a database's server or the way to it, which is no fault of the operation.
var ErrDatabaseServer = errors.New("the database's server cannot be used")
