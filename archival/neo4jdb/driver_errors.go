package neo4jdb

import (
	"crypto/tls"
	"errors"
	"io"
	"reflect"
)

// isBadCertificate reports whether the driver failed because it could not verify the server's certificate.
func isBadCertificate(err error) bool {
	return errors.As(innermost(err), new(*tls.CertificateVerificationError))
}

// isHangUp reports whether the driver failed because the server closed the connection.
func isHangUp(err error) bool {
	cause := innermost(err)
	return errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF)
}

// innermost takes the driver's wrappers off an error. They have no Unwrap method, and most of their types are
// internal to the driver, so their exported field Inner or Err is read by reflection.
func innermost(err error) error {
	wrapper := reflect.Indirect(reflect.ValueOf(err))
	_, unwraps := err.(interface{ Unwrap() error })
	if unwraps || wrapper.Kind() != reflect.Struct {
		return err
	}
	for _, name := range []string{"Inner", "Err"} {
		field := wrapper.FieldByName(name)
		if !field.IsValid() {
			continue
		}
		if inner, ok := field.Interface().(error); ok {
			return innermost(inner)
		}
	}
	return err
}
