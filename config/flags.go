package config

import "strings"

// ElasticsearchFromFlags returns the settings of a cluster that is not the archive's, and checks them by the same
// rules. urls is a list with commas. The password is read from environ, from the variable that flags.Password names.
func ElasticsearchFromFlags(flags Names, urls, user, caFile string, environ []string) (Elasticsearch, error) {
	password, err := SecretVariable(flags.Password, environ)
	if err != nil {
		return Elasticsearch{}, err
	}
	settings := Default().Elasticsearch
	settings.Flags = flags
	settings.URL = splitList(urls)
	for i, url := range settings.URL {
		settings.URL[i] = trimURL(url)
	}
	settings.User = strings.TrimSpace(user)
	settings.CAFile = strings.TrimSpace(caFile)
	if strings.TrimSpace(string(password)) != "" {
		settings.Password = parseSecret(string(password))
	}

	var found faults
	settings.validate(&found)
	return settings, found.first()
}
