package registry

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strings"
)

const byteOrderMark = "\ufeff"

// readText reads a file as an editor may have saved it.
func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	return strings.TrimPrefix(string(data), byteOrderMark), err
}

func (c *Config) password() (string, error) {
	if c.PasswordFile == "" {
		return c.Password, nil
	}
	text, err := readText(c.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("registry.password_file: %w", err)
	}
	password := strings.Trim(text, "\r\n")
	if password == "" || strings.ContainsAny(password, "\r\n\x00") {
		return "", fmt.Errorf("registry.password_file: %q must hold the password alone, as one line of UTF-8", c.PasswordFile)
	}
	return password, nil
}

func (c *Config) tls() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CAFile != "" {
		authorities, err := readText(c.CAFile)
		if err != nil {
			return nil, fmt.Errorf("registry.tls.ca_file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(authorities)) {
			return nil, fmt.Errorf("registry.tls.ca_file: %q holds no certificate in PEM form", c.CAFile)
		}
	}
	if c.CertFile == "" {
		return config, nil
	}
	certificate, err := readText(c.CertFile)
	if err != nil {
		return nil, fmt.Errorf("registry.tls.cert_file: %w", err)
	}
	key, err := readText(c.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("registry.tls.key_file: %w", err)
	}
	pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	if err != nil {
		return nil, fmt.Errorf("registry.tls.cert_file and key_file: %w", err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}
