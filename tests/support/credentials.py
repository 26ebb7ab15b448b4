"""Fake credentials, put together at run time so that no secret scanner trips on this repository."""

import base64
import json
import random
import string
import textwrap

ALNUM = string.ascii_letters + string.digits
URLSAFE = ALNUM + "_-"
BASE64 = ALNUM + "+/"
BASE32 = string.ascii_uppercase + "234567"
HEX = "0123456789abcdef"
DIGITS = string.digits

# Each part is literal text, or an alphabet and how many characters to draw from it.
TOKEN_FORMATS = {
    "age": ("AGE-SECRET-", "KEY-1", (BASE32, 58)),
    "anthropic": ("sk-", "ant-api03-", (URLSAFE, 93), "AA"),
    "artifactory": ("AKCp", (ALNUM, 69)),
    "atlassian": ("ATATT3", "xFfGF0", (URLSAFE, 171), "=", ("0123456789ABCDEF", 8)),
    "aws": ("AKIA", (BASE32, 16)),
    "aws-session": ("ASIA", (BASE32, 16)),
    "databricks": ("dapi", (HEX, 32)),
    "deepseek": ("sk-", (HEX, 32)),
    "digitalocean": ("dop_v1_", (HEX, 64)),
    "docker": ("dckr_pat_", (URLSAFE, 27)),
    "doppler": ("dp.pt.", (ALNUM, 43)),
    "github": ("ghp_", (ALNUM, 36)),
    "github-app": ("ghs_", (ALNUM, 36)),
    "github-fine-grained": ("github_pat_", (ALNUM, 22), "_", (ALNUM, 59)),
    "gitlab": ("glpat-", (URLSAFE, 20)),
    "google": ("AIza", (URLSAFE, 35)),
    "google-client-secret": ("GOCSPX-", (URLSAFE, 28)),
    "google-oauth": ("ya29.", (URLSAFE, 120)),
    "grafana": ("glsa_", (ALNUM, 32), "_", (HEX, 8)),
    "groq": ("gsk_", (ALNUM, 52)),
    "huggingface": ("hf_", (string.ascii_letters, 34)),
    "linear": ("lin_api_", (ALNUM, 40)),
    "notion": ("ntn_", (DIGITS, 11), (ALNUM, 35)),
    "npm": ("npm_", (ALNUM, 36)),
    "openai": ("sk-", (ALNUM, 20), "T3Blb", "kFJ", (ALNUM, 20)),
    "openai-project": ("sk-", "proj-", (URLSAFE, 74), "T3Blb", "kFJ", (URLSAFE, 74)),
    "openrouter": ("sk-", "or-v1-", (HEX, 64)),
    "perplexity": ("pplx-", (ALNUM, 48)),
    "postman": ("PMAK-", (HEX, 24), "-", (HEX, 34)),
    "pulumi": ("pul-", (HEX, 40)),
    "pypi": ("pypi-", "AgEIcHlwaS5vcmc", (URLSAFE, 150)),
    "replicate": ("r8_", (ALNUM, 37)),
    "rubygems": ("rubygems_", (HEX, 48)),
    "sendgrid": ("SG.", (URLSAFE, 22), ".", (URLSAFE, 43)),
    "shopify": ("shpat_", (HEX, 32)),
    "slack": ("xoxb-", (DIGITS, 12), "-", (DIGITS, 13), "-", (ALNUM, 24)),
    "stripe": ("sk_", "live_", (ALNUM, 99)),
    "stripe-webhook": ("whsec_", (ALNUM, 32)),
    "tailscale": ("tskey-", "auth-", (ALNUM, 12), "-", (ALNUM, 32)),
    "telegram": ("7", (DIGITS, 9), ":AA", (URLSAFE, 33)),
    "vault": ("hvs.", (URLSAFE, 95)),
    "xai": ("xai-", (ALNUM, 80)),
}

# Secrets with no shape of their own: the text around each, and the format of its value.
PASSWORD = ((string.ascii_letters, 5), (DIGITS, 1), (ALNUM, 6))
VALUE_FORMATS = {
    "password": PASSWORD,
    "short": ((ALNUM, 12),),
    "key": ((ALNUM, 24),),
    "hex": ((HEX, 40),),
}
LABELLED_FORMATS = {
    "aws-secret": ("aws_secret_access_key = {}", ((BASE64, 40),)),
    "azure-sas": ("https://a.blob.core.windows.net/c?sv=2024&sig={}&sp=r", ((ALNUM, 43), "%3D")),
    "azure-storage": ("AccountName=a;AccountKey={};EndpointSuffix=x", ((BASE64, 86), "==")),
    "basic-header": ("Authorization: Basic {}", ((BASE64, 27), "=")),
    "bearer-header": ("Authorization: Bearer {}", ((URLSAFE, 40),)),
    "client-secret": ("client_secret: {}", ((ALNUM, 32),)),
    "connection-string": ("Server=db;User Id=sa;Password={};Encrypt=true", PASSWORD),
    "curl": ("curl -s -u deploy:{} https://ci.internal", PASSWORD),
    "environment": ("DB_PASSWORD={}", PASSWORD),
    "hex-api-key": ("X-Api-Key: {}", ((HEX, 32),)),
    "mysql": ("mysql -u root -p{} shop", PASSWORD),
    "option": ("deploy --password {} --yes", PASSWORD),
    "slack-webhook": (
        "https://hooks.slack.com/services/{}",
        ("T0", (BASE32, 7), "/B0", (BASE32, 7), "/", (ALNUM, 24)),
    ),
    "url": ("postgres://app:{}@db/shop", PASSWORD),
}


class Credentials:
    """The same seed gives the same credentials. None of them opens anything."""

    def __init__(self, seed=0):
        self._random = random.Random(seed)

    def token(self, kind="github"):
        """A token of one of `TOKEN_FORMATS`."""
        return self._fill(TOKEN_FORMATS[kind])

    def value(self, kind):
        """A secret with no shape of its own, of one of `VALUE_FORMATS`."""
        return self._fill(VALUE_FORMATS[kind])

    def labelled(self, kind):
        """A text of one of `LABELLED_FORMATS`, and the secret in it."""
        template, parts = LABELLED_FORMATS[kind]
        value = self._fill(parts)
        return template.format(value), value

    def jwt(self, claim_length=12):
        claims = {"sub": self._fill([(ALNUM, claim_length)])}
        parts = [json.dumps(part).encode() for part in ({"alg": "HS256"}, claims)]
        parts.append(self._random.randbytes(32))
        return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)

    def private_key(self, label="RSA PRIVATE KEY"):
        body = textwrap.wrap(base64.b64encode(self._random.randbytes(244)).decode(), 64)
        return "\n".join([f"-----BEGIN {label}-----", *body, f"-----END {label}-----"])

    def _fill(self, parts):
        return "".join(
            part if isinstance(part, str) else "".join(self._random.choices(part[0], k=part[1]))
            for part in parts
        )
