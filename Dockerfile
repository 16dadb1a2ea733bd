FROM python:3.12-bookworm AS build
RUN python -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY requirements.txt requirements-dev.txt ./
# Not tuned to the building machine's processor, so that the image runs on others.
RUN CMAKE_ARGS=-DGGML_NATIVE=OFF pip install -r requirements.txt
COPY pyproject.toml README.md ./
COPY .streamlit/config.toml .streamlit/
COPY question_answering question_answering
RUN pip install --constraint requirements-dev.txt ".[postgres,login]"

FROM python:3.12-slim-bookworm
# Hugging Face Spaces runs every container as user 1000.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 app && install --directory --owner app /data
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH QA_DATA_DIR=/data QA_MODELS_DIR=/data/models
USER 1000
WORKDIR /home/app
VOLUME /data
EXPOSE 8501
HEALTHCHECK --start-period=30s CMD ["python", "-c", \
    "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8501/_stcore/health', timeout=5)"]
CMD ["streamlit", "run", "/opt/venv/lib/python3.12/site-packages/question_answering/app.py", \
    "--server.headless=true", "--server.port=8501"]
