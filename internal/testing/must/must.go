// Package must is for the steps of a test that fail only if the test itself is broken.
package must

// Do panics if err is not nil.
func Do(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Get returns value, or panics if err is not nil.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}

// Catch calls steps, and returns the error on which Do or Get panicked, if any.
func Catch(steps func()) (err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case failure:
			err = caught.error
		default:
			panic(caught)
		}
	}()
	steps()
	return nil
}

type failure struct{ error }
