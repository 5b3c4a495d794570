# One image for the API and for workers. PyTorch's default build runs on a CPU and, given a driver, on a CUDA GPU.
FROM python:3.14-slim AS build
# Name PyTorch's index of CPU builds here for an image that is several GB smaller, and cannot use a GPU.
ARG TORCH_INDEX=""
RUN python -m venv /opt/zmark
ENV PATH=/opt/zmark/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY constraints.txt .
RUN pip install --constraint constraints.txt ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch
COPY . .
RUN pip install --constraint constraints.txt .

FROM python:3.14-slim
RUN useradd --uid 10001 --create-home zmark && install -d -o zmark -m 700 /data /cache
COPY --from=build /opt/zmark /opt/zmark
ENV PATH=/opt/zmark/bin:$PATH ZMARK_DATA_DIR=/data ZMARK_HOST=0.0.0.0 XDG_CACHE_HOME=/cache
USER zmark
WORKDIR /home/zmark
EXPOSE 8000
CMD ["zmark", "serve"]
