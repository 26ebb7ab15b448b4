import json
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memd.entries.redaction import (
    REDACTED,
    Secret,
    find_secrets,
    redact,
    redact_new_lines,
    restore_hidden_lines,
)
from tests.support.credentials import LABELLED_FORMATS, TOKEN_FORMATS, Credentials

CONTEXTS = (
    "{}",
    "We deploy with {} for now.",
    "It was {}.",
    "Use `{}` here",
    "- **{}**",
    '{{"note": "{}", "n": 1}}',
    '"first\\n{}\\nlast"',
    "| staging | {} |",
    "\ufeff# Zürich 🚀\r\n\r\n{}\r\nnext\r\n",
    "密钥是 {}。请保密",
    "lone \ud800 surrogate ({})",
)
TOKEN_CONTEXTS = (*CONTEXTS, "export VALUE={}", "https://api.internal/v1?k={}&page=2", "钥{}请")
SEEDS = range(10)
PASSWORD = Credentials().value("password")


def cases(table):
    return [line.strip().replace("⏎", "\n") for line in table.strip().splitlines()]


def filled(marked, seed=0):
    return re.sub(
        r"@(password|key|short|hex)\b", lambda kind: Credentials(seed).value(kind[1]), marked
    )


# The secret stands between « and ». `filled` generates those that are written as @kind.
SECRETS = cases(r"""
    password = "«@password»"
    password = '«correcthorse»'
    passphrase: "«correct horse battery staple»"
    password = "«a\"b9c»" # escaped
    password: «hunter2»
    password=«swordfish»
    DB_PASSWORD=«john.doe99»
    DB_PASSWORD=«abc,def;ghi9»
    password: «myPassword1»
    api_key: «sup3rSecretKey»
    password: «Pässw0rt»
    password: «84920113»
    password: “«@password»”
    password: str = "«@password»"
    password = "«@password»
    dbPassword := "«@password»"
    'password' => '«@password»',
    config["password"] = "«@password»"
    connect(user="app", password="«@password»")
    {\"password\": \"«@password»\"}
    {"api_key":"«@short»","user":"ann"}
    DB_PASSWORD=«@password»
    DB_PASSWORD=«supersecret» ./run
    DB_PASSWORD=«myPassword1»
    DB_PASS=«p@ss&w0rd#1»
    DB_PASSWORD_PROD=«$3cr3tPass»
    PGPASSWORD=«swordfish» psql
    POSTGRES_PASSWORD: «swordfish»
    spring.datasource.password=«Summer2024!»
    SECRET_KEY = '«django-insecure-@short#(!$^@)»'
    JWT_SECRET=«keyboardcat»
    STRIPE_KEY=«@hex»
    api_key: «123e4567-e89b-42d3-a456-426614174000»
    API key: «@short»
    token=«@hex»
    //registry.internal/:_authToken=«@short»
    https://ci.internal/?user=$USER&token=«@short»&page=2
    aws configure set aws_secret_access_key «@key/@key»
    **Password:** «@password»
    **Password**: `«@password»`
    password: **«@password»**
    `password`: `«@password»`
    Set `DB_PASSWORD=«@password»`, then restart.
    | password | «@password» |
    <password>«@password»</password>
    <add key="Password" value="«@password»" />
    The password is «@password».
    The password for the staging database is `«@password»`.
    Log in as ann with password «@password», then wait.
    user: ann, pass: «@password»
    login --password=«swordfish»
    login --password "«two words9»"
    login --token «@short»
    mysql -u root -p'«@password»' shop
    sshpass -p '«@password»' ssh build
    docker login -u ann -p «@password» registry.internal
    redis-cli -h cache -a «@password» ping
    CREATE USER app IDENTIFIED BY '«swordfish»';
    ALTER ROLE app WITH PASSWORD '«swordfish»';
    ConvertTo-SecureString "«@password»" -AsPlainText
    postgres://app:«pw123»@db/x
    redis://:«pw123»@cache:6379/0
    amqp://app:«p@ss:w0rd»@mq/x and ann@example.com
    mongodb+srv://app:«ab/cd+9»@cluster/x
    Cookie: sessionid=«@key»; theme=dark
    Cookie: theme=dark; session=«@key»
    Set-Cookie: app_session_id=«123e4567-e89b-42d3-a456-426614174000»; Secure
    define('DB_PASSWORD', '«@password»');
    os.getenv("DB_PASSWORD", "«@password»")
    process.env.DB_PASSWORD || "«@password»"
    source.setPassword("«@password»");
    PASSWORD=${DB_PASSWORD:-«@password»}
    app:«@password»@tcp(db:3306)/shop
    mongosh -u admin -p «@password»
    sqlcmd -S db -U sa -P «@password»
    ldapsearch -D cn=admin -w «@password»
    I changed the password to «@password».
    Reset the admin password to "«swordfish»"
    DB_PASSWORD=«$uperSecret9»
    DB_PASSWORD=«k9&x=Lm22pq»
    DB_PASSWORD=«Welcome!»
    SMTP_PASS=«swordfish»
    Server=db;Uid=sa;Pwd=«swordfish»;
    curl -d 'password=«@password»&user=ann'
    ADMIN_TOKEN=«Winter2024»
    The token is «@hex»
    https://«@hex»@git.internal/a/b
    password (staging): «@password»
    password → «@password»
    password <- "«swordfish»"
    Passwort: «@password»
    The creds are ann / «@password».
    Use `«@password»` as the admin password
    requests.get(url, auth=("ann", "«@password»"))
    DriverManager.getConnection(url, "root", "«@password»")
    sqlplus scott/«@password»@orcl
    db.internal:5432:shop:app:«@password»
    echo "«@password»" | sudo -S ls
    requirepass «@password»
    password: >-⏎  «@password»
    Password:⏎«@password»⏎Next
    ## Staging password⏎⏎`«@password»`
    The API key is:⏎```⏎«@key»⏎```
""")

HARMLESS = cases(r"""
    Fixed in da39a3ee5e6b4b0d3255bfef95601890afd80709, see also 9c36498.
    id: 123e4567-e89b-42d3-a456-426614174000
    key: 123e4567-e89b-42d3-a456-426614174000
    sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
    "integrity": "sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="
    cache_key = "e3b0c44298fc1c149afbf4c8996fb924"
    Fix auth: da39a3ee5e6b4b0d3255bfef95601890afd80709
    PublicKeyToken=b77a5c561934e089
    next_page_token: "CiAKGjBpNDd2"
    token = <token>
    password: "<your password>"
    Authorization: Bearer $TOKEN
    Authorization: Bearer <token>
    Authorization: Bearer YOUR_ACCESS_TOKEN
    Use bearer authentication, with Bearer tokens.
    PASSWORD=${X}
    PASSWORD=${DB_PASSWORD:-}
    PASSWORD="$(pass show db)"
    PASSWORD=%DB_PASSWORD%
    API_TOKEN: ${{ secrets.API_TOKEN }}
    password: "{{ vault_password }}"
    API_KEY=xxxx
    API_KEY=your-api-key
    API_KEY=sk-...
    API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx
    PASSWORD=********
    PASSWORD=changeme
    PASSWORD=
    password = ""
    password = os.environ["DB_PASSWORD"]
    DB_PASSWORD: process.env.DB_PASSWORD,
    password: str
    password: Optional[str] = None
    token: Vec<u8>,
    token = get_token()
    token = base64.b64encode(raw)
    password = settings.db2_password
    connect(password=password, token=token2)
    if password == "x" or token != expected: pass
    $password = ConvertTo-SecureString $plain
    UPDATE users SET password = $1 WHERE id = $2
    max_tokens=4096, token_count: 12345678, tokenizer = "cl100k_base"
    "password": "Password is required"
    password: required
    PASSWORD_FILE=/run/secrets/db
    DB_PASSWORD=op://vault/db/password
    PRIVATE_KEY=~/.ssh/id_ed25519
    PWD=/home/ann/project2
    secret: tls-cert-v2
    The password is hashed with bcrypt, and the token is base64-encoded.
    The password is SHA256-hashed.
    Password: see 1Password
    Reset password: src/auth/reset.ts:10-40
    Refresh token: src/auth/oauth2.ts:10-40
    Use --password to log in, or --password-stdin.
    First pass: 120ms, second pass: 80ms
    mysql -u root -p shop
    the window identified by `hWnd`
    postgres://user:password@localhost/db
    postgres://app:${PASSWORD}@db/x
    http://localhost:8080/users/ann@example.com
    http://localhost:5173/@vite/client
    ssh://git@github.com:22/ann/repo.git
    task-0123456789abcdef0123456789 and sk-learn-compatible-estimators
    a library identified by 'name'
    token = r"[a-z0-9]+"
    Token: "#d8dee9"
    KEY|CIPHER_SUITE|PROTOCOL_MIN|RANDFILE
    private_key: Ed25519PrivateKey
    url = "?password="+secret+"&user=ann"
    login(password=pair[1])
    password: 8-64 characters; token: 2024-01-05T10:00:00Z
    Bearer tokens/JWTs expire, bearer OAuth2-style
    Start mysql and then run mkdir -pv data
    login(user=name, password=chosen)
    A key file starts with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----.
    --- PASS: TestParse2 (0.00s)
    Suite: pass=1423 fail=0
    render_pass = "shadow"
    PWD=/app
    password: String!
    password: Uint8Array; token: [ID!]!; secret: bytes32
    password: varchar(255)
    auth := &http.TokenAuth{Token: token}
    login({ password: password2, token: oauth2Token })
    password = db2_password
    password = $form->password1;
    'password' => 'required|min:8|confirmed',
    RESET_PASSWORD = "reset-password"
    fields = ("password1", "password2")
    columns = ["password", "address1"]
    getPassword("Enter it again")
    uses: docker://alpine:3.19@sha256:5709d6c97c99269dc23a7b5281da695dfa53
    The fix for the token is d3668edc972f0f8259d726da637f5d8cc695d4a5
    Refresh the token: 9c36498a
    Password: 1Password vault Ops
    Refresh token: 30days, access token: 15minutes
    api_key="ollama"
    API_KEY=test_key
    POSTGRES_PASSWORD=postgres
    postgres://postgres:postgres@localhost/db
    Add the password to S3Config
    docker run -u 1000 -p 8080:80/tcp app
    session=123e4567-e89b-42d3-a456-426614174000
    sk-ecdsa-sha2-nistp256@openssh.com, npm_config_registry, hf_hub_download
    Callers pass `retries=3x`, or pass "_O_U8TEXT"
    A_TOKEN=$TOKEN B_TOKEN=$TOKEN ./run
    log("secret: "+chosenSecretValue)
    Restored from key 'lint.cache-Linux-12-e3b0c44298fc1c149afbf4c8996fb924'
    echo "$PASSWORD" | docker login --password-stdin
    Use argon2id as the password hash
    login: src/auth2.ts:10-40
    except OSError: pass⏎⏎@pytest.mark.slow2
    return self._filter_key⏎⏎@functools.total_ordering
    #define DEPTH_PASS 0x0B96
    NULL_PASSWORD = 1<<8,
    FunctionPass *createX86LowerPass();
    private_key: ed25519.Ed25519PrivateKey, token: AccessTokenT
    META_KEY = "io.modelcontextprotocol/clientInfo"
    https://app.internal/reset-password?from=mail2024
    password:⏎  type: string
    ## Reset password⏎⏎Step1 is to log out.
""")


@pytest.mark.parametrize("kind", TOKEN_FORMATS)
def test_a_token_goes_whole_and_alone(kind):
    for seed in SEEDS:
        token = Credentials(seed).token(kind)
        for context in TOKEN_CONTEXTS:
            assert redact(context.format(token))[0] == context.format(REDACTED)


@pytest.mark.parametrize("kind", LABELLED_FORMATS)
def test_a_labelled_value_goes_and_its_label_stays(kind):
    for seed in SEEDS:
        text, value = Credentials(seed).labelled(kind)
        for context in CONTEXTS:
            assert redact(context.format(text))[0] == context.format(text.replace(value, REDACTED))


@pytest.mark.parametrize("marked", SECRETS)
def test_secrets_as_people_write_them(marked):
    for seed in SEEDS:
        text = re.sub("[«»]", "", filled(marked, seed))
        assert redact(text)[0] == re.sub("«.*»", REDACTED, marked)


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_text_stays(text):
    assert redact(text) == (text, [])


@pytest.mark.parametrize("claim_length", [12, 20_000])
def test_a_jwt_goes_whole(claim_length):
    jwt = Credentials().jwt(claim_length)
    for context in TOKEN_CONTEXTS:
        assert redact(context.format(jwt))[0] == context.format(REDACTED)


def test_finds_name_their_kind_and_place():
    token = Credentials().token("github")
    text = f"é password={PASSWORD}\nnothing\nGITHUB_TOKEN={token}"
    assert find_secrets(text) == [
        Secret("password", 11, 11 + len(PASSWORD)),
        Secret("GitHub token", text.index(token), len(text)),
    ]


def test_a_token_of_letters_alone_is_not_taken_for_words():
    tokens = [Credentials(seed).token("huggingface") for seed in range(500)]
    assert {redact(token)[0] for token in tokens} == {REDACTED}


def test_a_token_cut_short_still_goes():
    assert redact(Credentials().token("github")[:28])[0] == REDACTED


@pytest.mark.parametrize(
    "label", ["PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"]
)
@pytest.mark.parametrize(
    "lay_out",
    [
        str,
        json.dumps,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " "),
        lambda text: textwrap.indent(text, "> "),
    ],
)
def test_a_private_key_goes_whole(label, lay_out):
    key = Credentials().private_key(label)
    assert redact(lay_out(f"Before\n{key}\nAfter"))[0] == lay_out(f"Before\n{REDACTED}\nAfter")


def test_an_encrypted_private_key_goes_with_its_headers():
    key = (
        Credentials().private_key().replace("\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: A,1\n\n", 1)
    )
    assert redact(key)[0] == REDACTED


def test_a_truncated_private_key_goes_and_the_prose_below_stays():
    key = Credentials().private_key()[:150]
    assert redact(f"{key}\n\nThat is the old key.")[0] == f"{REDACTED}\n\nThat is the old key."


@pytest.mark.parametrize("label", ["CERTIFICATE", "PUBLIC KEY"])
def test_public_blocks_stay(label):
    assert find_secrets(Credentials().private_key(label)) == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_keep_lines_holds_the_line_numbers(line_end):
    text = f"Before\n{Credentials().private_key()}\nAfter".replace("\n", line_end)
    lines = redact(text, keep_lines=True)[0].split(line_end)
    assert lines == ["Before", REDACTED, *[""] * 7, "After"]


@pytest.mark.parametrize(
    "unit", ["eyJ", "eyJ_", "password=", "Key", "sk-", "-----BEGIN PRIVATE KEY-----"]
)
def test_a_secret_is_found_after_a_long_odd_line(unit):
    text = f"token: {unit * (600_000 // len(unit))}! , {Credentials().token()}"
    assert redact(text)[0].endswith(f" , {REDACTED}")


def test_there_is_no_limit_on_the_number_of_secrets():
    assert len(find_secrets(f"{Credentials().token()}\n" * 50_001)) == 50_001


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_edit_loses_only_the_credentials_that_it_adds(line_end):
    mine, added = Credentials(1).token(), Credentials(2).token()
    old = f"# Keys\nteh first is {mine}\npassword: {PASSWORD}\n"
    new = f"{old.replace('teh', 'the')}the second is {added}\n".replace("\n", line_end)
    text, secrets = redact_new_lines(old, new)
    assert text == new.replace(added, REDACTED)
    assert secrets == [Secret("GitHub token", new.index(added), new.index(added) + len(added))]


def test_a_new_label_does_not_rewrite_the_line_below_it():
    assert redact_new_lines(PASSWORD, f"Password:\n{PASSWORD}")[1] == []


def test_a_second_private_key_goes_and_the_first_stays():
    first, second = Credentials(1).private_key(), Credentials(2).private_key()
    begin, *_, end = second.splitlines()
    text, _ = redact_new_lines(first, f"{first}\n\n{second}")
    assert text == f"{first}\n\n{begin}\n{REDACTED}\n{end}"


def test_lines_that_look_alike_go_back_only_together():
    old = f"key {Credentials(1).token()}\nkey {Credentials(2).token()}"
    assert restore_hidden_lines(old, f"Keys\n{redact(old)[0]}") == f"Keys\n{old}"
    assert restore_hidden_lines(old, f"key {REDACTED}") == f"key {REDACTED}"


PIECES = [
    *(re.sub("[«»]", "", filled(marked)) for marked in SECRETS),
    *HARMLESS,
    *(Credentials().token(kind) for kind in TOKEN_FORMATS),
    Credentials().private_key(),
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES)), st.sampled_from([" ", "\n", "`", '"']), st.booleans())
def test_redacting_twice_changes_nothing_more(pieces, separator, keep_lines):
    once, secrets = redact(separator.join(pieces), keep_lines=keep_lines)
    offsets = [offset for secret in secrets for offset in (secret.start, secret.end)]
    assert offsets == sorted(offsets)
    assert redact(once, keep_lines=keep_lines) == (once, [])


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.sampled_from(PIECES)), st.lists(st.sampled_from(PIECES)))
def test_an_edit_keeps_every_old_line(kept, added):
    old, addition = "\n".join(kept), "\n".join(added)
    assert redact_new_lines(old, f"{addition}\n{old}")[0].endswith(f"\n{old}")
    assert redact_new_lines("", addition) == redact(addition)
