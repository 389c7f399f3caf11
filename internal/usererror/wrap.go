package usererror

// An Explainer is an error that gives its parts as an Error. An adapter's error is one: its own type says whether to
// retry, and Explain says what to tell the user.
type Explainer interface {
	error
	Explain() *Error
}

// From returns the parts of err, which must not be nil, in a new Error that wraps it. An error that is no Explainer
// becomes the cause as a whole, even if it wraps one, so that none of its words is lost.
func From(err error) *Error {
	explainer, ok := err.(Explainer) //nolint:errorlint // the parts of an inner error lack the outer one's words
	if !ok {
		return &Error{Cause: err.Error(), Err: err}
	}
	parts := *explainer.Explain()
	parts.Err = err
	return &parts
}

// Wrap reads like fmt.Errorf("operation: %w", err), but keeps the hint apart. It returns nil for nil.
func Wrap(operation string, err error) error {
	if err == nil {
		return nil
	}
	inner := From(err)
	return &Error{Operation: operation, Cause: inner.Problem(), Hint: inner.Hint, Invalid: inner.Invalid, Err: err}
}

// WithHint adds a hint after all that err says. Err must not be nil.
func WithHint(err error, hint string) *Error {
	return &Error{Cause: err.Error(), Hint: hint, Err: err}
}

// InSetting blames err, which must not be nil, on the value of a setting. It replaces the setting that err names.
func InSetting(setting string, err error) *Error {
	blamed := From(err)
	blamed.Setting = setting
	blamed.SettingImplied = false
	blamed.Invalid = true
	return blamed
}

// Same reports whether two errors tell the user the same, so that a log need not repeat the second.
func Same(a, b error) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	first := From(a)
	second := From(b)
	first.Err = nil
	second.Err = nil
	return *first == *second
}
