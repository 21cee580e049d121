"""The certificate authority of the registry mirror. Nodes trust it for the mirror hosts and for nothing else."""

from __future__ import annotations

import datetime
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from ...module_utils._core.errors import FleetError
from ...module_utils._core.files import write_atomically
from ...module_utils._mirrors.images.places import PEER_NAME
from .._fleet.service_hosts import ServiceHost
from .._fleet.state_dir import locked

_YEAR = datetime.timedelta(days=365)
_LIFE_OF_AUTHORITY = 30 * _YEAR
_LIFE_OF_HOST = 5 * _YEAR
_RENEWED_WITHIN = 2 * _YEAR
# A new server's clock may be far behind until chrony has set it.
_BACKDATED = _YEAR


@dataclass(frozen=True)
class Identity:
    key: ec.EllipticCurvePrivateKey
    certificate: x509.Certificate

    @property
    def certificate_pem(self) -> str:
        return self.certificate.public_bytes(serialization.Encoding.PEM).decode()

    @property
    def pem(self) -> str:
        """The key, then the certificate."""
        formats = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        return self.key.private_bytes(*formats).decode() + self.certificate_pem


class Authority:
    """Makes what is missing. In check mode it stores nothing."""

    def __init__(self, state_dir: Path, check_mode: bool = False) -> None:
        self._state_dir = state_dir
        self._directory = state_dir / "mirrors"
        self._check_mode = check_mode
        path = self._directory / "authority.pem"
        self.own = _read(path) or self._keep(path, _new_authority(), replaced=None)

    def identity_of(self, host: ServiceHost) -> Identity:
        path = self._directory / "hosts" / f"{host.name}.pem"
        stored = _read(path)
        if stored and self._is_good_for(stored.certificate, host):
            return stored
        return self._keep(path, _new_host(self.own, host), replaced=stored)

    def _is_good_for(self, certificate: x509.Certificate, host: ServiceHost) -> bool:
        try:
            signed = (certificate.signature, certificate.tbs_certificate_bytes)
            self.own.key.public_key().verify(*signed, ec.ECDSA(hashes.SHA256()))
        except InvalidSignature:
            return False
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return names == _names_of(host) and _end_of(certificate) > _now() + _RENEWED_WITHIN

    def _keep(self, path: Path, new: Identity, replaced: Identity | None) -> Identity:
        """Fifty forks may have come here at once, and all must leave with the same one."""
        if self._check_mode:
            return new
        with locked(self._state_dir):
            stored = _read(path)
            if stored and (replaced is None or stored.certificate != replaced.certificate):
                return stored
            write_atomically(path, new.pem.encode(), 0o600)
        return new


def _read(path: Path) -> Identity | None:
    try:
        content = path.read_bytes()
        key, certificate = serialization.load_pem_private_key(content, None), x509.load_pem_x509_certificate(content)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FleetError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, TypeError):
        key = None
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise FleetError(f"{path} is damaged. Restore it from a backup, or remove it and run site.yml on every host.")
    return Identity(key, certificate)


def _new_authority() -> Identity:
    key = ec.generate_private_key(ec.SECP256R1())
    signs_certificates = x509.KeyUsage(
        digital_signature=False,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=True,
        crl_sign=True,
        encipher_only=False,
        decipher_only=False,
    )
    name = _name("gpufleet mirrors")
    certificate = (
        _begin(name, key, _LIFE_OF_AUTHORITY)
        .issuer_name(name)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_certificates, critical=True)
        .sign(key, hashes.SHA256())
    )
    return Identity(key, certificate)


def _new_host(authority: Identity, host: ServiceHost) -> Identity:
    key = ec.generate_private_key(ec.SECP256R1())
    usages = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH])
    certificate = (
        _begin(_name(PEER_NAME), key, _LIFE_OF_HOST)
        .issuer_name(authority.certificate.subject)
        .add_extension(_names_of(host), critical=False)
        .add_extension(usages, critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.key.public_key()), critical=False)
        .sign(authority.key, hashes.SHA256())
    )
    return Identity(key, certificate)


def _begin(name: x509.Name, key: ec.EllipticCurvePrivateKey, life: datetime.timedelta) -> x509.CertificateBuilder:
    return (
        x509.CertificateBuilder()
        .subject_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(_now() - _BACKDATED)
        .not_valid_after(_now() + life)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _names_of(host: ServiceHost) -> x509.SubjectAlternativeName:
    """nginx verifies all its peers by one name."""
    own = x509.IPAddress(host.ip) if host.ip else x509.DNSName(host.address)
    return x509.SubjectAlternativeName([own, x509.DNSName(PEER_NAME)])


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _end_of(certificate: x509.Certificate) -> datetime.datetime:
    if hasattr(certificate, "not_valid_after_utc"):
        return certificate.not_valid_after_utc
    # Ubuntu 24.04 has cryptography 41.
    return certificate.not_valid_after.replace(tzinfo=datetime.timezone.utc)


def _now() -> datetime.datetime:
    return datetime.datetime.now(datetime.timezone.utc)
