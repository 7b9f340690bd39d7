# Pushing a tag such as v0.2.0 makes a release that holds the wheel and the image.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash  # with pipefail

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build the wheel, and check that it is the tag's version
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" wheel --no-deps --wheel-dir dist .
          "$RUNNER_TEMP/venv/bin/pip" install -c constraints.txt dist/*.whl
          built=$("$RUNNER_TEMP/venv/bin/mikado-bot" --version)
          if [ "$built" != "mikado-bot ${GITHUB_REF_NAME#v}" ]; then
            echo "::error file=pyproject.toml::The tag is $GITHUB_REF_NAME, but this is $built"
            exit 1
          fi
          cp constraints.txt dist/
      - name: Build the image
        run: |
          version=${GITHUB_REF_NAME#v}
          docker build --tag "localhost/mikado-bot:$version" .
          docker run --rm "localhost/mikado-bot:$version" --version
          docker save "localhost/mikado-bot:$version" | gzip >"dist/mikado-bot-$version-amd64.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  # Apart from the build, so that no dependency's code runs beside a token that can write.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- * >"$RUNNER_TEMP/SHA256SUMS"
          gh release create "$GITHUB_REF_NAME" --verify-tag \
            --notes "CHANGELOG.md has the changes and the upgrade steps." \
            -- * "$RUNNER_TEMP/SHA256SUMS"
